"""One rule's use of the cache: the key of each result, and what may be kept."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from askless.errors import InputError
from askless.logic.outcomes import FALSE, TRUE, members, truth
from askless.runtime.cache import values
from askless.runtime.cache.store import Store
from askless.runtime.calls.values import is_outcome
from askless.runtime.checks import Unit
from askless.runtime.program import Program

_PYTHON = sys.implementation.cache_tag


class Hit(NamedTuple):
    value: Any
    cost: float
    """What it cost when it was bought."""


class ResultCache:
    def __init__(self, path: Path, program: Program) -> None:
        self.store, self._program = Store(path), program
        self._identities: dict[int, bytes] = {}
        self._numbers: dict[int, int] = {}
        for unit, function in enumerate(program.units):
            if function.is_cached:
                self._register(unit, function)
        if not self._identities:
            program.alerts.once(
                "cache",
                f"Nothing will be kept in {path}, since no check or resource has a price. "
                "Give the expensive ones a cost, or cache=True.",
            )

    def keys(self, item: object) -> dict[int, bytes | Exception]:
        """For each unit that is kept, the item's key. An error matters only if it is called."""
        keys: dict[int, bytes | Exception] = {}
        whole_item = None
        for unit, identity in self._identities.items():
            function = self._program.units[unit]
            try:
                if function.key:
                    keys[unit] = _digest(function.key(item), function) + identity
                else:
                    whole_item = whole_item or _digest(item, function)
                    keys[unit] = whole_item + identity
            except Exception as error:
                keys[unit] = error
        return keys

    def get(self, key: bytes) -> Hit | None:
        if (found := self.store.get(key)) is None:
            return None
        try:
            return Hit(values.load(found[0]), float(found[1]))
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
            raise self.store.damaged("a result cannot be read") from error

    def put(self, unit: int, results: Iterable[tuple[bytes, Any, float]]) -> None:
        """Keep some keys' values, with what each cost."""
        is_check, warn = self._program.is_check(unit), partial(self._warn_of_value, unit)
        written = ((key, result_text(value, is_check, warn), cost) for key, value, cost in results)
        if rows := [(key, self._numbers[unit], text, cost) for key, text, cost in written if text]:
            self.store.put(rows)

    def _register(self, unit: int, function: Unit) -> None:
        """A result depends on the resources that it was made from, and so on their versions."""
        sources = [self._program.units[each] for each in members(self._program.needs[unit])]
        identity = values.digest([_label(function), *sorted(map(_label, sources))])[:8]
        code = f"{_PYTHON} {function.fingerprint}"
        number, earlier = self.store.register(function.name, function.version, identity, code)
        self._identities[unit], self._numbers[unit] = identity, number
        if earlier != code and earlier.split()[0] == _PYTHON:
            self._program.alerts.once(
                ("code", unit),
                f"The code of the {self._program.describe(unit)} has changed, but its version has "
                f"not, so its old results in {self.store.path} are still used. If they no longer "
                "hold, give it a new version=.",
            )

    def _warn_of_value(self, unit: int, error: Exception) -> None:
        program = self._program
        effect = "Only its truth is kept" if program.is_check(unit) else "It will be bought again"
        program.alerts.once(
            ("value", unit),
            f"The cache cannot keep what the {program.describe(unit)} returned ({error}). "
            f"{effect}. Return text, numbers, arrays, or lists and dicts of them.",
        )


def result_text(
    value: Any, is_check: bool, warn: Callable[[Exception], None] = lambda error: None
) -> str | None:
    """A result as it is kept on disk, if it can be: the value itself, or else a check's truth."""
    if is_check and not is_outcome(value):
        return None
    try:
        return values.dump(value)
    except (TypeError, ValueError, RecursionError) as error:
        warn(error)
        return {FALSE: "false", TRUE: "true"}[truth(value)] if is_check else None


def _label(function: Unit) -> str:
    # Every lambda has the same name, so one that was given no other is known by its code.
    code = function.fingerprint if function.name == "<lambda>" else None
    return ascii((function.name, function.version, code))


def _digest(content: object, function: Unit) -> bytes:
    try:
        return values.digest(content)
    except (TypeError, RecursionError) as error:
        raise InputError(
            f'The cache cannot tell one item from another for "{function.name}", because of '
            f"{error}. Give it key=, a function that returns the text or numbers that its result "
            "depends on."
        ) from None
