"""The pairs that are worth asking about: each row with its nearest rows in the other list."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.runtime.items import Items
from askless.stand_ins.features import SHORTEST_VECTOR
from askless.stats.sample import Floats
from askless.tables.joins.similarity import Neighbours, Similarity

FIRST_WIDTH = 4
_LIKELY = 0.7
_CROWDED = 0.45  # of a row's outer candidates, that match
_BUSY_EDGE = 0.03  # of all the matches, that only outer candidates have
_ABOVE_NOISE = 0.025  # of those candidates. A judge's slips alone would keep an edge busy for ever
_FURTHEST = 16  # candidates for a row with no match, unless the edge is very busy
_MOST_TIED = 64
_BEYOND = 3  # times a row's width, up to which its other pairs are near misses
_MOST_PROBED = 2000  # rows, whose near misses are sampled


class Pair(dict[str, Any]):
    """What a check gets. Its `key` says which two rows it has."""

    __slots__ = ("key",)
    key: int


class Pairs(Items):
    """`shown` has a text for each row. Pairs that are not among `candidates` are remote."""

    def __init__(
        self,
        rows: Sequence[Any],
        keys: Integers,
        shown: Sequence[Any] = (),
        candidates: Integers | None = None,
    ) -> None:
        self._rows, self.keys, self._shown = rows, keys, shown or rows
        self._are_remote = None if candidates is None else ~np.isin(keys, candidates)

    def are_remote(self, places: Integers) -> Flags | None:
        return None if self._are_remote is None else self._are_remote[places]

    def summary(self, item: Pair) -> str:
        ends = divmod(item.key, len(self._rows))
        return " ↔ ".join(f"{self._shown[each]!s:.38}" for each in ends)

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, places: Integers) -> list[Pair]:
        pairs = []
        for key in self.keys[places].tolist():
            left, right = divmod(key, len(self._rows))
            pairs.append(pair := Pair(left=self._rows[left], right=self._rows[right]))
            pair.key = key
        return pairs


class Candidates:
    """The rows of both lists are numbered together, and a pair's key is left × rows + right.

    Args:
        sides: The two lists' rows. They are the same where a list is joined with itself.
    """

    def __init__(self, similarity: Similarity, sides: tuple[range, range]) -> None:
        self._similarity, self._sides, self._size = similarity, sides, sides[1].stop
        self.widths = np.full(self._size, FIRST_WIDTH)
        self._near = self._search(np.arange(self._size), self.widths)
        self._best = self._best_two()
        self.keys = np.unique(self._keys(*self._near[:2]))
        while len(tied := self._tied()):
            self.widen(self.widths * (1 + np.isin(np.arange(self._size), tied)))

    @property
    def rows_without(self) -> int:
        """How many rows are like none at all."""
        return self._size - len(np.unique(np.divmod(self.keys, self._size)))

    @property
    def all_pairs(self) -> int:
        left, right = map(len, self._sides)
        return left * right if self._sides[0] != self._sides[1] else left * (left - 1) // 2

    def all_keys(self) -> Integers:
        left, right = map(np.array, self._sides)
        return np.extract(left[:, None] < right, left[:, None] * self._size + right)

    def describe(self, pairs: list[Pair]) -> list[Any]:
        """Each similarity, and how far it is ahead of that of either row's best other candidate."""
        ends = np.divmod([pair.key for pair in pairs], self._size)
        scores = self._scores(*ends)
        leads = []
        for first, second in (self._best[:, rows] for rows in ends):
            leads.append(scores - np.where(scores >= first - 1e-6, second, first))
        table = np.hstack([scores, *np.sort(leads, axis=0)])
        return [*np.pad(table, [(0, 0), (0, max(SHORTEST_VECTOR - table.shape[1], 0))])]

    def wider(self, chances: Floats) -> Integers:
        """The widths that the candidates call for, given how likely each is to match.

        A row with many matches may have more. And if matches are confirmed that no row has among
        its inner candidates, then the rows that still lack one may have it further out.
        """
        rows, others, ranks = self._near
        places = self.keys.searchsorted(self._keys(rows, others))
        is_match, is_outer = chances[places] > _LIKELY, 2 * ranks >= self.widths[rows]
        inner, outer = (np.bincount(rows, is_match & e, self._size) for e in (~is_outer, is_outer))
        is_wanted = (outer >= _CROWDED * self.widths / 2) & (inner > 0)
        is_inside = np.bincount(places, ~is_outer, len(chances)) > 0
        edge = chances[np.isin(np.arange(len(chances)), places) & ~is_inside] == 1
        if edge.sum() > max(_BUSY_EDGE * (chances > _LIKELY).sum(), _ABOVE_NOISE * len(edge)):
            is_near = self.widths < _FURTHEST * max(edge.mean() / _ABOVE_NOISE / 4, 1)
            is_wanted |= ((inner == 0) | (outer > 0)) & is_near
        # A row with fewer neighbours than its width has no more to give.
        is_wanted &= np.bincount(rows, minlength=self._size) == self.widths
        return np.where(is_wanted, 2 * self.widths, self.widths)

    def widen(self, widths: Integers) -> None:
        changed, self.widths = np.flatnonzero(widths != self.widths), widths
        is_kept, new = ~np.isin(self._near.rows, changed), self._search(changed, widths[changed])
        columns = zip(self._near, new, strict=True)
        self._near = Neighbours._make(np.append(old[is_kept], each) for old, each in columns)
        self.keys = np.union1d(self.keys, self._keys(*new[:2]))

    def sample_others(self, size: int, seed: int) -> tuple[Integers, Integers]:
        """Some near misses, and some pairs that are uniform among all that are not candidates."""
        coins, keys = np.random.default_rng(seed), self.keys
        rows = np.sort(coins.permutation(self._size)[:_MOST_PROBED])
        near = np.setdiff1d(self._keys(*self._search(rows, _BEYOND * self.widths[rows])[:2]), keys)
        if self.all_pairs <= 2 * len(keys) + 20 * size:
            drawn = coins.permutation(self.all_keys())
        else:
            left, right = (coins.integers(each.start, each.stop, 20 * size) for each in self._sides)
            drawn = self._keys(left[left != right], right[left != right])
            drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        return coins.permutation(near)[:size], drawn[~np.isin(drawn, keys)][:size]

    def _tied(self) -> Integers:
        """The rows whose last candidate is as good a copy of them as their first, as of a name."""
        rows, others, ranks = self._near
        is_last = (ranks == self.widths[rows] - 1) & (self.widths[rows] < _MOST_TIED)
        rows, scores = rows[is_last], self._scores(rows[is_last], others[is_last])
        is_tied = scores[:, -1] >= self._best[0, rows, -1] - 1e-6
        return np.extract(is_tied & (scores.max(axis=1, initial=0) > 0.999), rows)

    def _keys(self, rows: Integers, others: Integers) -> Integers:
        return np.where(rows < others, rows * self._size + others, others * self._size + rows)

    def _search(self, rows: Integers, widths: Integers) -> Neighbours:
        found = [Neighbours(rows[:0], rows[:0], rows[:0])]
        for own, other in dict(zip(self._sides, self._sides[::-1], strict=True)).items():
            if (is_own := (own.start <= rows) & (rows < own.stop)).any():
                found.append(self._similarity.nearest(rows[is_own], other, widths[is_own]))
        return Neighbours._make(map(np.concatenate, zip(*found, strict=True)))

    def _scores(self, rows: Integers, others: Integers) -> Floats:
        scores = self._similarity.between(rows, others)
        return np.column_stack([scores, scores.mean(axis=1)]).astype(float)

    def _best_two(self) -> Floats:
        """By each similarity, for each row."""
        rows, scores = self._near.rows, self._scores(*self._near[:2])
        table = np.zeros((FIRST_WIDTH, self._size, scores.shape[1]))
        table[self._near.ranks, rows] = scores
        return np.sort(table, axis=0)[:-3:-1]
