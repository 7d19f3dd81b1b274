"""One rule's use of the cache: the key of each result, and what may be kept."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from askless.errors import InputError
from askless.logic.outcomes import members
from askless.runtime.checks import Check, Unit
from askless.runtime.edits.bytecode import bytecode_digest
from askless.runtime.edits.fingerprints import OWN_CODE
from askless.runtime.edits.history import Code, Edits, unit_label
from askless.runtime.labels import plain_label
from askless.runtime.program import Program
from askless.store import values
from askless.store.reasons import Reasoned
from askless.store.results import Spending, Store

DEFAULT_CACHE = Path(".askless-cache.db")
"""For work that needs a cache and is given none."""

_SLOW_CHECK_SECONDS = 0.25
_SHARE_OF_TIME_FOR_CHECKS = 0.1


class Hit(NamedTuple):
    value: Any
    cost: float
    """What it cost when it was bought."""


class ResultCache:
    def __init__(self, path: Path, program: Program) -> None:
        self.store, self._program = Store(path), program
        self._identities: dict[int, bytes] = {}
        self._numbers: dict[int, int] = {}
        self._edits: Edits | None = None
        self._unchecked_until = 0.0
        if not any(unit.is_cached for unit in program.units):
            program.alerts.once(
                "cache",
                f"Nothing will be kept in {path}, since no check or resource has a price. "
                "Give the expensive ones a cost, or cache=True.",
            )

    def refuse_edits(self) -> None:
        """Stop if the results here are those of other code. Call it before each run.

        When a rule is made it is too soon, since a script may set its constants after that.
        """
        if (start := monotonic()) < self._unchecked_until and self._is_checked:
            return
        edits, self._edits = Edits(self._program), None
        for unit, function in enumerate(self._program.units):
            if function.is_cached:
                self._register(unit, edits)
        self._mind_submissions()
        self._edits = edits
        if (seconds := monotonic() - start) > _SLOW_CHECK_SECONDS:  # as with a huge constant
            self._unchecked_until = start + seconds / _SHARE_OF_TIME_FOR_CHECKS

    @property
    def edits(self) -> Edits:
        """The functions as they were when last checked."""
        return self._edits or Edits(self._program)

    @property
    def _is_checked(self) -> bool:
        return self._edits is not None and not self._edits.is_outdated()

    def keys(self, item: object) -> dict[int, bytes | Exception]:
        """For each unit that is kept, the item's key. An error matters only if it is called."""
        if not self._is_checked:
            self.refuse_edits()
        keys: dict[int, bytes | Exception] = {}
        whole_item = None
        for unit, identity in list(self._identities.items()):  # Another thread may be checking.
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

    def number(self, unit: int) -> int:
        """What the store calls a unit."""
        return self._numbers[unit]

    def get(self, key: bytes) -> Hit | None:
        if (found := self.store.get(key)) is None:
            return None
        try:
            return Hit(values.load(found[0]), float(found[1]))
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
            raise self.store.damaged("a result cannot be read") from error

    def put(
        self, unit: int, bought: Iterable[tuple[Any, Any, float]], spending: Iterable[Spending] = ()
    ) -> None:
        """Keep some evaluations' values, with what each cost."""
        function, warn = self._program.units[unit], partial(self._warn_of_value, unit)
        rows = [
            (evaluation.keys[unit], self._numbers[unit], text, cost)
            for evaluation, value, cost in bought
            if (text := result_text(value, function, warn))
        ]
        self.store.put(rows, spending)

    def _mind_submissions(self) -> None:
        """They are paid for, and only the judge that made them can collect them."""
        units, own = self._program.units, Counter[str]()
        waiting = Counter(each.function for each in self.store.submissions.all())
        for unit, number in self._numbers.items():
            own[units[unit].name] = waiting[number]
            if own[units[unit].name] and not units[unit].service.queue:
                raise InputError(
                    f'"{units[unit].name}" has a batch waiting to be collected, and would buy it '
                    "again. Run with the Batch API once more."
                )
        others = (self.store.pending() - own).keys()
        for name in others if self._program.is_queued else others & own.keys():
            self._program.alerts.once(
                ("pending", name),
                f'{"Another version of " * (name in own)}"{name}" has a batch in the queue, '
                "which is billed apart. To collect it, run that again.",
            )

    def _register(self, unit: int, edits: Edits) -> None:
        """A result depends on the resources that it was made from, and so on their versions."""
        function, code = self._program.units[unit], edits.code(unit)
        sources = [self._program.units[each] for each in members(self._program.needs[unit])]
        identity, lasting = (
            _identity(function, sources, is_lasting=each) for each in (False, True)
        )
        known = self.store.functions(function.name, function.version)
        if lasting != identity:
            code[lasting.hex()] = {}
        if identity not in known:  # A judge that may now write more keeps the replies that it had.
            for other, found in self.store.versions(function.name).items():
                if other == lasting or lasting.hex() in found.code:
                    identity, known = other, {other: found}
                    code[lasting.hex()] = {}
        if identity not in known:  # Under another Python, a lambda has another label.
            alike = (each for each in known if _is_same(known[each].code, code, edits, unit))
            identity = next(alike, identity)
        text = json.dumps(code)
        number, stored = known.get(identity) or self.store.register(
            function.name, function.version, identity, text
        )
        if stored != text:
            changes = edits.edited_since(earlier := _earlier_code(stored, function, code), unit)
            if changes and not edits.is_costly(unit):
                self.store.clear(number)
            elif changes and self.store.has_results(number):
                raise edits.refusal(changes, self.store.path.name)
            # What is not defined yet must still be compared once it is.
            merged = {label: earlier.get(label, {}) | code[label] for label in code}
            self.store.set_code(number, text if changes else json.dumps(merged))
        self._identities[unit], self._numbers[unit] = identity, number

    def _warn_of_value(self, unit: int, error: Exception) -> None:
        self._program.alerts.once(
            ("value", unit),
            f"The cache cannot keep what the {self._program.describe(unit)} returned ({error}), so "
            "it will be bought again. Return text, numbers, arrays, or lists and dicts of them.",
        )


def result_text(
    value: Any, function: Unit, warn: Callable[[Exception], None] = lambda error: None
) -> str | None:
    """A result as it is kept on disk, if it can be: the value itself, or else a check's truth."""
    try:
        is_label = function.gives_labels and type(value) is not Reasoned
        return values.dump(plain_label(value) if is_label else value)
    except (TypeError, ValueError, RecursionError) as error:
        if isinstance(function, Check):
            return values.dump(bool(value))
        warn(error)
        return None


def _is_same(stored: str, code: Code, edits: Edits, unit: int) -> bool:
    earlier = json.loads(stored) if stored.startswith("{") else {}
    return earlier.keys() == code.keys() and not edits.edited_since(earlier, unit)


def _earlier_code(stored: str, function: Unit, code: Code) -> Code:
    """Older files have only a digest of the bytecode, which tells nothing to another Python."""
    if stored.startswith("{"):
        return dict(json.loads(stored))
    python, digest = stored.split()
    is_judge = type(function.function).__module__.startswith("askless.")  # Its version tells.
    if is_judge or python != sys.implementation.cache_tag:
        return code
    is_edited = digest != bytecode_digest(function.function)
    return {unit_label(function): {OWN_CODE: []}} if is_edited else code


def _identity(function: Unit, sources: Iterable[Unit], *, is_lasting: bool) -> bytes:
    label = partial(_label, is_lasting=is_lasting)
    return values.digest([label(function), *sorted(map(label, sources))])[:8]


def _label(function: Unit, is_lasting: bool) -> str:
    version = function.lasting_version if is_lasting else function.version
    # Every lambda has the same name, so one that was given no other is known by its code.
    code = bytecode_digest(function.function) if function.name == "<lambda>" else None
    return ascii((function.name, version, code))


def _digest(content: object, function: Unit) -> bytes:
    try:
        return values.digest(content)
    except (TypeError, RecursionError) as error:
        raise InputError(
            f'The cache cannot tell one item from another for "{function.name}", because of '
            f"{error}. Give it key=, a function that returns the text or numbers that its result "
            "depends on."
        ) from None
