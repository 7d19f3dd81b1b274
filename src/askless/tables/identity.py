"""Tells which items of a table are identical, and knows them again in a later run."""

import marshal
import pickle
import secrets
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.table_limits import Flags
from askless.runtime.evaluation import Tagged
from askless.runtime.items import Items
from askless.runtime.program import Program
from askless.store.values import SCALARS, digest

Hashes = NDArray[np.uint64]


def identify(items: Items, program: Program) -> tuple[Hashes, Flags]:
    """Each item's hash, and whether it comes with results.

    Items are identical if their contents are. Where every function has a `key`, those decide.
    """
    keys = keys_of(program)
    hashes, has_known = np.empty(len(items), np.uint64), np.zeros(len(items), bool)
    for places in items.chunks():
        chunk = items.take(places)
        if type(chunk[0]) is Tagged:
            has_known[places] = [bool(each.known) for each in chunk]
            chunk = [each.item for each in chunk]
        if program.largest_batch and not keys and (index := items.index(places)):
            chunk = [*zip(chunk, index, strict=True)]
        digests = map(hash_of, chunk, places.tolist(), repeat(keys))
        hashes[places] = np.frombuffer(b"".join(digests), "<u8")
    return hashes, has_known


def keys_of(program: Program) -> list[Callable[[Any], object]]:
    keys = [unit.key for unit in program.units[: program.rule_units] if unit.key]
    return keys if len(keys) == program.rule_units else []


def hash_of(item: object, place: int, keys: Sequence[Callable[[Any], object]]) -> bytes:
    return blake2b(_content(item, keys) or _alone(item, place), digest_size=8).digest()


def _alone(item: object, place: int) -> bytes:
    """An item with no clear content is like no other. It is known again by its place and state."""
    try:
        return b"%d %b" % (place, pickle.dumps(item))
    except Exception:
        return secrets.token_bytes(16)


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
