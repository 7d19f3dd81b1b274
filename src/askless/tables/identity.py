"""Tells which items of a table are identical, and knows them again in a later run."""

import marshal
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.table_limits import Flags
from askless.runtime.evaluation import Tagged
from askless.runtime.items import Items
from askless.runtime.program import Program
from askless.store.values import SCALARS, digest

Hashes = NDArray[np.uint64]


class Identities(NamedTuple):
    hashes: Hashes
    """One for each item. Identical items have the same."""
    has_known: Flags
    """Which items come with results."""
    are_lasting: bool
    """Whether they mean anything to another process. An address does not."""


def identify(items: Items, program: Program) -> Identities:
    """Items are identical if their contents are. Where every function has a `key`, those do."""
    keys = [unit.key for unit in program.units[: program.rule_units] if unit.key]
    keys = keys if len(keys) == program.rule_units else []
    hashes, has_known = np.empty(len(items), np.uint64), np.zeros(len(items), bool)
    strangers = 0
    for places in items.chunks():
        chunk = items.take(places)
        if type(chunk[0]) is Tagged:
            has_known[places] = [bool(each.known) for each in chunk]
            chunk = [each.item for each in chunk]
        contents = [_content(item, keys) for item in chunk]
        strangers += contents.count(None)
        digests = [
            blake2b(content or b"at %d" % id(item), digest_size=8).digest()
            for item, content in zip(chunk, contents, strict=True)
        ]
        hashes[places] = np.frombuffer(b"".join(digests), "<u8")
    return Identities(hashes, has_known, not strangers)


def _content(item: Any, keys: Sequence[Callable[[Any], object]]) -> bytes | None:
    """Flat items are the usual ones, and `digest` would take as long as their features do."""
    try:
        if keys:
            return digest([key(item) for key in keys])
    except Exception:  # The call will fail too, and say why.
        pass
    if type(item) in SCALARS:
        return marshal.dumps(item, 2)
    is_flat = isinstance(item, dict) and SCALARS.issuperset(map(type, item.values()))
    if is_flat and {*map(type, item)} == {str}:
        return marshal.dumps(sorted(item.items()), 2)
    try:
        return digest(item)
    except (TypeError, RecursionError):
        return None
