"""What a store remembers of whole tables: their models, their progress and their shortcuts.

Exact answers need nothing here, since they follow from the results that were paid for.
"""

from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from askless.budget.guarantee.table_ledger import Test
from askless.budget.guarantee.table_limits import Mistake
from askless.errors import InputError
from askless.runtime.edits.history import Code, Edits, unit_label
from askless.runtime.program import Program
from askless.stand_ins.saved import SavedStandIn
from askless.store.values import digest
from askless.tables.table import Proposals

Kind = TypeVar("Kind")
Shelf = MutableMapping[str, bytes]
Intervals = list[tuple[int, tuple[int, ...]]]


class Array(msgspec.Struct, array_like=True):
    kind: str
    shape: tuple[int, ...]
    data: memoryview

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Array":
        flat = np.ascontiguousarray(array).reshape(-1)
        return cls(array.dtype.str, array.shape, flat.view(np.uint8).data)

    def read(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.kind).reshape(self.shape)


def packed(proposals: Proposals) -> list[Array]:
    return [*map(Array.of, proposals)]


def unpacked(columns: list[Array]) -> Proposals:
    return Proposals._make(column.read() for column in columns)


class Purchase(NamedTuple):
    """A round to learn from."""

    proposals: Proposals
    drawn: int
    """How many come first, and were drawn at random. They are bought in full."""


class SavedFrozen(msgspec.Struct):
    proposals: list[Array]
    ladders: list[list[Test]]
    labels: list[str]
    correction: float
    """By how much the model's risks were multiplied."""


class SavedProgress(msgspec.Struct):
    code: Code
    seed: int
    attempt: int = 0
    evidence: tuple[float, float] = (0.0, 0.0)
    rounds: int = 0
    frozen: SavedFrozen | None = None


class SavedPart(msgspec.Struct):
    """Items that were decided together, under one guarantee."""

    code: Code
    confidence: float
    bounds: list[tuple[Mistake, float]]
    hashes: Array
    copies: Array
    is_shortcut: Array
    answers: Array
    risks: Array
    is_sample: Array
    confusions: list[tuple[int, int, float]]
    labels: list[str]
    """Those that the answers stand for, where they are not true and false."""


class Memory:
    """One rule's part of a shelf. What an edit has made stale is passed over."""

    def __init__(
        self, shelf: Shelf, program: Program, edits: Edits | None, scope: str = ""
    ) -> None:
        self._shelf, self._program, self._edits = shelf, program, edits
        checks = [
            (str(each.when), each.otherwise, each.exact, each.always) for each in program.checks
        ]
        units = [*map(unit_label, program.units)]
        rule = [str(program.formula.expression), checks, units[: program.rule_units], scope]
        self._rule, self._features = digest(rule).hex(), digest(units[program.rule_units :]).hex()

    @cached_property
    def code(self) -> Code:
        return self._edits.rule_code() if self._edits else {}

    def model(self) -> SavedStandIn | None:
        return self.read(f"model {self._features}", SavedStandIn)

    def set_model(self, model: SavedStandIn) -> None:
        self.write(f"model {self._features}", model)

    def parts(self) -> Iterator[tuple[str, SavedPart]]:
        """Oldest first, each after its name."""
        start = f"{self._rule} part "
        names = [key.partition(" ")[2] for key in self._shelf if key.startswith(start)]
        return ((name, part) for name in names if (part := self.part(name)))

    def part(self, name: str) -> SavedPart | None:
        part = self.read(name, SavedPart)
        return part if part and self._is_fresh(part.code) else None

    def name_for(self, settings: str, arrays: Sequence[NDArray[Any]]) -> str:
        hasher = blake2b(f"{self._features} {settings}".encode(), digest_size=16)
        for array in arrays:
            hasher.update(array.data)
        return hasher.hexdigest()

    def counts(self, name: str) -> tuple[Intervals, list[str]] | None:
        saved = self.read(f"counts {name}", tuple[Code, Intervals, list[str]])
        return saved[1:] if saved and self._is_fresh(saved[0]) else None

    def set_counts(self, name: str, intervals: Intervals, labels: list[str]) -> None:
        self.write(f"counts {name}", (self.code, intervals, labels))

    def diary(self, settings: str, arrays: Sequence[NDArray[Any]], seed: int) -> "Diary":
        """That of a stopped run on the same rows with the same settings, or else a new one."""
        name = f"progress {self.name_for(settings, arrays)}"
        saved = self.read(name, SavedProgress)
        is_usable = saved and self._is_fresh(saved.code)
        return Diary(self, name, saved if saved and is_usable else SavedProgress(self.code, seed))

    def scratch_diary(self, seed: int) -> "Diary":
        """One that is not kept."""
        return Memory({}, self._program, None).diary("", [], seed)

    def write(self, name: str, value: object) -> None:
        self._shelf[f"{self._rule} {name}"] = msgspec.msgpack.encode(value)

    def delete(self, name: str) -> None:
        with suppress(KeyError):  # `pop` would read it first.
            del self._shelf[f"{self._rule} {name}"]

    def read(self, name: str, kind: type[Kind]) -> Kind | None:
        data = self._shelf.get(f"{self._rule} {name}")
        try:
            return None if data is None else msgspec.msgpack.decode(data, type=kind)
        except ValueError as error:
            raise InputError(
                f"What is saved of a table is damaged ({error}). Restore the file, or name another."
            ) from None

    def _is_fresh(self, code: Code) -> bool:
        return not (self._edits and self._edits.is_rule_edited(code))


class Diary:
    """One table's progress, written before each purchase, so that a stopped run can go on."""

    def __init__(self, memory: Memory, name: str, saved: SavedProgress) -> None:
        self._memory, self._name = memory, name
        self._start(saved)

    def add_round(self, purchase: Purchase) -> None:
        number, (proposals, drawn) = self._saved.rounds, purchase
        self._memory.write(f"{self._name} {number}", (packed(proposals), drawn))
        self._saved.rounds += 1
        self._memory.write(self._name, self._saved)

    def freeze(self, frozen: SavedFrozen) -> None:
        self._memory.write(self._name, replace(self._saved, rounds=0, frozen=frozen))
        self._drop_rounds()

    def try_again(self, evidence: tuple[float, float]) -> None:
        """Begin the next attempt, given the mistakes that this one expected and found."""
        self._start(SavedProgress(self._saved.code, self.seed + 1, self.attempt + 1, evidence))
        self._memory.write(self._name, self._saved)

    def close(self, part: SavedPart | None) -> None:
        if part:
            self._memory.write(f"part {self.seed} {self._name.split()[1]}", part)
        self._memory.delete(self._name)
        self._drop_rounds()

    def _start(self, saved: SavedProgress) -> None:
        self._saved, self.seed, self.frozen = saved, saved.seed, saved.frozen
        self.attempt, self.evidence = saved.attempt, saved.evidence
        names = (f"{self._name} {number}" for number in range(saved.rounds))
        rounds = filter(None, (self._memory.read(name, tuple[list[Array], int]) for name in names))
        self.rounds = [Purchase(unpacked(columns), drawn) for columns, drawn in rounds]
        """Those of earlier runs."""

    def _drop_rounds(self) -> None:
        while self._saved.rounds:
            self._saved.rounds -= 1
            self._memory.delete(f"{self._name} {self._saved.rounds}")
