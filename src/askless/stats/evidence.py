"""Partly observed items: how often each pattern of outcomes was seen, in bounded memory."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import UNASKED, Outcomes
from askless.stats.sample import Floats, Table, bitsets, flags

Counts = Mapping[Outcomes, int]
"""How many items ended with each pattern of outcomes."""

_MAX_PATTERNS = 1024


class Evidence:
    """A weight for each pattern. Weights count items, and decay as `shrink` is called."""

    def __init__(self, weights: Mapping[Outcomes, float] | None = None) -> None:
        self.weights: dict[Outcomes, float] = {}
        self.add(weights or {})

    @classmethod
    def of(cls, table: Table, weights: Floats) -> "Evidence":
        evidence = cls()
        for pattern, weight in zip(patterns(table), weights.tolist(), strict=True):
            evidence.add({pattern: weight})
        return evidence

    @property
    def total(self) -> float:
        return sum(self.weights.values())

    def add(self, weights: Mapping[Outcomes, float], scale: float = 1.0) -> None:
        for pattern, weight in weights.items():
            if weight * scale > 0:
                self.weights[pattern] = self.weights.get(pattern, 0.0) + weight * scale
        if len(self.weights) > _MAX_PATTERNS:
            self._downsample()

    def shrink(self, total: float) -> None:
        """Scale the weights down, so that they add up to no more than `total`."""
        if (present := self.total) > total:
            weights, self.weights = self.weights, {}
            self.add(weights, total / present)

    def table(self, checks: int) -> tuple[Table, Floats]:
        """A row for each pattern, and its weight."""
        weights = np.fromiter(self.weights.values(), np.float64)
        return tabulate(list(self.weights), checks), weights

    def _downsample(self) -> None:
        """Resample to half the patterns, keeping the total and each region's share of it."""
        weights = np.fromiter(self.weights.values(), np.float64)
        draws = apportion(weights, _MAX_PATTERNS // 2)
        each = weights.sum() / draws.sum()
        kept = zip(self.weights, draws.tolist(), strict=True)
        self.weights = {pattern: count * each for pattern, count in kept if count}


def apportion(weights: Floats, draws: int) -> NDArray[np.intp]:
    """Whole numbers in proportion to `weights` that add up to `draws`."""
    edges: NDArray[np.intp] = np.rint(np.cumsum(weights) * (draws / weights.sum())).astype(np.intp)
    return np.diff(edges, prepend=0)


def tabulate(rows: list[Outcomes], checks: int) -> Table:
    """Patterns as a table: the inverse of `patterns`."""
    table = np.full((len(rows), checks), UNASKED, np.uint8)
    for outcome, masks in enumerate(zip(*rows, strict=True)):
        if any(masks):
            table[flags(list(masks), checks)] = outcome
    return table


def patterns(table: Table) -> list[Outcomes]:
    """Each row of a table as a pattern."""
    return list(map(Outcomes, *(bitsets(table == outcome) for outcome in range(UNASKED))))
