"""A table is arrays: a row for each distinct item, with its status, answer and risk."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.table_limits import NO_ANSWER, UNKNOWN_ANSWER, Flags, Integers, Tally
from askless.tables.identity import Hashes

Singles = NDArray[np.float32]


class Status(enum.IntEnum):
    OPEN = 0
    EXACT = 1
    SHORTCUT = 2
    FAILED = 3
    CAPPED = 4


class Proposals(NamedTuple):
    """A likely answer for each of some rows."""

    rows: Integers
    answers: Integers
    risks: Singles
    chances: Singles
    """Those of the watched answers, in a column for each."""
    savings: Singles
    """What it would cost to buy each row."""
    copies: Integers

    @classmethod
    def joined(cls, parts: Sequence["Proposals"]) -> "Proposals":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def part(self, chosen: Integers | Flags | slice) -> "Proposals":
        return Proposals._make(column[chosen] for column in self)


class Table:
    """Rows are in the order of their first items.

    Attributes:
        answers: The one that a row has, or is proposed while it is open.
        copies: How many items each row stands for.
        uncovered: How many of those are in no earlier part, and so under this run's guarantee.
        is_sample: Marks exact rows that are a uniform sample of all, to test a model on.
    """

    def __init__(self, hashes: Hashes, watched: Sequence[int], answer_type: Any = np.int8) -> None:
        self.first_items, self.row_of_item = _distinct(hashes)
        self.hashes, self.watched = hashes[self.first_items], watched
        self.copies = np.bincount(self.row_of_item).astype(np.int32)
        self.uncovered = self.copies.copy()
        size = len(self.copies)
        self.status = np.full(size, Status.OPEN, np.uint8)
        self.answers = np.full(size, NO_ANSWER, answer_type)
        self.risks, self.savings = np.zeros(size, np.float32), np.zeros(size, np.float32)
        self.chances = np.zeros((size, len(watched)), np.float32)
        self.is_sample = np.zeros(size, bool)
        self._by_hash: Integers | None = None

    def __len__(self) -> int:
        return len(self.status)

    def having(self, *statuses: Status) -> Integers:
        return np.flatnonzero(np.isin(self.status, statuses)).astype(np.int32)

    def has(self, *statuses: Status) -> bool:
        return any((self.status == status.value).any() for status in statuses)

    def open_among(self, rows: Integers) -> Integers:
        still_open: Integers = rows[self.status[rows] == Status.OPEN]
        return still_open

    def exact_answers(self, rows: Integers) -> Integers:
        return np.where(self.status[rows] == Status.EXACT, self.answers[rows], NO_ANSWER)

    def find(self, hashes: Hashes) -> tuple[Flags, Integers]:
        """Which of some hashes are here, and the rows that have them."""
        if not len(self):
            return np.zeros(len(hashes), bool), self.first_items
        if self._by_hash is None:
            self._by_hash = self.hashes.argsort().astype(np.int32)
        places = self.hashes.searchsorted(hashes, sorter=self._by_hash)
        rows = self._by_hash[np.minimum(places, len(self) - 1)]
        is_here = self.hashes[rows] == hashes
        return is_here, rows[is_here]

    def proposals(self, rows: Integers) -> Proposals:
        """Those of some rows that are open and have one."""
        rows = self.open_among(rows)
        return self.columns(rows[self.savings[rows] > 0])

    def set_proposals(self, proposals: Proposals) -> None:
        rows, answers, risks, chances, savings, _ = proposals
        self.answers[rows], self.risks[rows] = answers, risks
        self.chances[rows], self.savings[rows] = chances, savings

    def columns(self, rows: Integers) -> Proposals:
        columns = self.answers, self.risks, self.chances, self.savings, self.uncovered
        return Proposals._make([rows, *(column[rows] for column in columns)])

    def tally(self, rows: Integers) -> Tally:
        """Of the uncovered items of some rows. Those that are not exact count as shortcuts."""
        is_shortcut = self.status[rows] != Status.EXACT
        return tally_of(self.answers[rows], self.uncovered[rows], is_shortcut, self.watched)


def tally_of(
    answers: Integers, copies: Integers, is_shortcut: Flags, watched: Sequence[int]
) -> Tally:
    given = [answers == answer for answer in watched]
    return Tally(
        float(copies.sum()),
        float(copies[is_shortcut].sum()),
        np.array([copies[each].sum() for each in given], float),
        np.array([copies[each & is_shortcut].sum() for each in given], float),
        float(copies[answers == UNKNOWN_ANSWER].sum()),
    )


def _distinct(hashes: Hashes) -> tuple[Integers, Integers]:
    """Each row's first item, and each item's row. `np.unique` would need twice the memory."""
    order = hashes.argsort(kind="stable").astype(np.int32)
    is_first = np.ones(len(hashes), bool)
    is_first[1:] = np.diff(hashes[order]) != 0
    first_copy = np.empty_like(order)
    first_copy[order] = order[is_first][np.cumsum(is_first, dtype=np.int32) - 1]
    is_first = first_copy == np.arange(len(hashes), dtype=np.int32)
    rows = np.cumsum(is_first, dtype=np.int32) - 1
    return np.flatnonzero(is_first).astype(np.int32), rows[first_copy]
