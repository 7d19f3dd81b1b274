"""A job's store: beside its results, what it has decided and written.

The outputs cannot tell that, since compressed and Parquet files are unreadable until closed.
"""

import secrets
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from askless.store.results import Store

Kind = TypeVar("Kind")

_encode = msgspec.json.encode
_pack = struct.Struct(">qqq").pack


class Place(NamedTuple):
    """How a job knows a record. Its items need not be hashable by their content."""

    shard: int
    index_in_shard: int
    checksum: int

    def key(self, function: int) -> bytes:
        return _pack(*self) + function.to_bytes(4)


class PlainDecision(NamedTuple):
    """A decision as plain data. It is stored by position, so the order is part of the format."""

    answer: bool | None
    because: dict[str, bool | None]
    exact: bool
    reason: str | None
    errors: dict[str, str]
    values: dict[str, Any]
    cost: float
    chance: float | None = None
    label: Any = None
    why: str | None = None


class Run(msgspec.Struct, array_like=True):
    """The decisions for some records in a row."""

    first: int
    checksums: list[int]
    choices: list[int]
    """Which of `decisions` each record got. Quick checks give many the very same one."""
    decisions: list[PlainDecision]


class Finished(msgspec.Struct, array_like=True):
    """A shard that has every record decided."""

    stamp: str | None
    outputs: list[str]
    """The stamps of its own files."""
    counts: dict[str, int]


class Output(msgspec.Struct, array_like=True):
    """A file that has taken its name. Paths are relative to the store's folder."""

    path: str
    stamp: str
    source: str
    """The shard whose records it has, or nothing if it joins them all."""
    decided: int | None
    """How many records were decided, if the cap left others undecided."""
    opening: int | None = None
    """A checksum of the shard's first bytes, by which it is known after a move."""


class Start(NamedTuple):
    """One start of a job, with the counts of its decisions that still stand."""

    number: int
    has_released: bool
    """Whether it gave answers, and so has used its share of the risk."""
    ledgers: bytes | None
    records: int
    true_answers: int
    false_shortcuts: int
    true_shortcuts: int


class Journal(Store):
    _REMEDY = "Restore it, or drop --resume to start over."

    @property
    def account(self) -> str:
        """What the job's spending goes under, here and in any cache."""
        if (account := self.fact("account", str)) is None:
            self.set_fact("account", account := secrets.token_hex(8))
        return account

    def fact(self, name: str, kind: type[Kind]) -> Kind | None:
        found = self.read("SELECT value FROM facts WHERE name = ?", name)
        return self._decoded(found[0][0], kind) if found else None

    def set_fact(self, name: str, value: object) -> None:
        self.write("REPLACE INTO facts VALUES (?, ?)", name, _encode(value))

    def function(self, label: str) -> int:
        """The number of a check or resource, which goes by its name and version together."""
        return self.register(label, None, label.encode()).number

    def begin(self) -> int:
        return self.write("INSERT INTO starts VALUES (NULL, 0, NULL)").lastrowid or 0

    def end(self, start: int, ledgers: object) -> None:
        self.write("UPDATE starts SET ledgers = ? WHERE id = ?", _encode(ledgers), start)

    def starts(self) -> list[Start]:
        rows = self.read(
            "SELECT starts.id, released, ledgers, total(records), total(true_answers), "
            "total(false_shortcuts), total(true_shortcuts) FROM starts "
            "LEFT JOIN decisions ON start = starts.id GROUP BY starts.id ORDER BY 1"
        )
        return [Start(*row[:3], *map(int, row[3:])) for row in rows]

    def add_run(self, shard: int, start: int, run: Run) -> None:
        true, shortcuts = 0, [0, 0]
        for choice, records in Counter(run.choices).items():
            decision = run.decisions[choice]
            true += records if decision.answer else 0
            shortcuts[bool(decision.answer)] += 0 if decision.exact else records
        counts = len(run.choices), true, *shortcuts
        with self.writing() as database:
            add = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
            database.execute(add, (shard, start, *counts, _encode(run)))
            database.execute(
                "UPDATE starts SET released = 1 WHERE id = ? AND NOT released", [start]
            )

    def runs(self, shard: int) -> Iterator[tuple[int, Run]]:
        """Each of a shard's runs after its number, oldest first."""
        find = "SELECT id FROM decisions WHERE shard = ? ORDER BY id"
        return ((number, self.run(number)) for (number,) in self.read(find, shard))

    def run(self, number: int) -> Run:
        return self._decoded(self.read("SELECT run FROM decisions WHERE id = ?", number)[0][0], Run)

    def knows(self, shard: int) -> bool:
        return bool(self.read("SELECT 1 FROM decisions WHERE shard = ? LIMIT 1", shard))

    def has_results_for(self, shard: int) -> bool:
        first, after = Place(shard, 0, 0).key(0), Place(shard + 1, 0, 0).key(0)
        return bool(
            self.read("SELECT 1 FROM results WHERE key >= ? AND key < ? LIMIT 1", first, after)
        )

    def forget_decisions(self) -> None:
        with self.writing():
            self.write("DELETE FROM decisions")
            self.write("DELETE FROM shards")

    def finish(self, shard: int, finished: Finished) -> None:
        self.write("REPLACE INTO shards VALUES (?, ?)", shard, _encode(finished))

    def finished(self, shard: int) -> Finished | None:
        found = self.read("SELECT finished FROM shards WHERE shard = ?", shard)
        return self._decoded(found[0][0], Finished) if found else None

    def add_output(self, output: Output) -> None:
        self.write("REPLACE INTO outputs VALUES (?, ?)", output.path, _encode(output))

    def outputs(self) -> list[Output]:
        return [self._decoded(row[0], Output) for row in self.read("SELECT output FROM outputs")]

    def _decoded(self, data: bytes, kind: type[Kind]) -> Kind:
        try:
            return msgspec.json.decode(data, type=kind)
        except ValueError as error:
            raise self.damaged(error) from None
