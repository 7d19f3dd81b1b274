"""An interval of a chosen width for a count, from unbiased estimates that come one at a time.

For each possible count, a gambler bets that the estimates will fall below it, and another that
they will exceed it. Each starts with half the risk as wealth, and rules its count out on reaching
1. At the true count the bets are fair, so that happens with at most the chance of that wealth,
however the stakes, the estimates and the time to stop are chosen.
"""

import math
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.risk import for_end
from askless.budget.guarantee.table_limits import Integers
from askless.stats.sample import Floats

_GRID = 200  # counts that are tried, within one width
_STEPS = 60  # times that the stakes would be set afresh in the draws that seem to be left
_MOST_CELLS = 1_000_000
_MOST_STAKED = 0.7  # of a gambler's wealth, at the worst draw
_CAUTION = 0.08  # standard deviations, by which the end is taken to be further than it seems


class Draws(NamedTuple):
    """Estimates of a count. All but they were fixed before the first was drawn."""

    lows: Floats
    highs: Floats
    """These differ where a draw has failed, and may have had any answer."""
    least: float
    most: float
    variance: float
    """A forecast for one draw."""


class Interval:
    def __init__(self, size: int, width: int, risk: float) -> None:
        self._size, self._width = size, width
        step = max(width // _GRID, 1)
        # The lower end is an upper end for the count of the other items.
        self._upper, self._lower = (_End(size, step, for_end(risk)) for _ in range(2))

    @property
    def ends(self) -> tuple[int, int]:
        low, high = self._size - self._lower.most, self._upper.most
        return min(low, high), max(low, high)

    @property
    def is_narrow(self) -> bool:
        return self._upper.most + self._lower.most - self._size <= self._width

    def know(self, least: int, most: int) -> None:
        """Take in what is certain."""
        self._upper.keep(max(least, self._size - self._lower.most), most)
        self._lower.keep(self._size - min(most, self._upper.most), self._size - least)

    def draws_needed(self, variance: float) -> float:
        """About how many more would make it narrow, at the place where that is easiest."""
        if self.is_narrow:
            return 0.0
        counts = self._upper.counts
        opposite = self._size - counts + self._width + 2
        worse = np.minimum(self._upper.least_wealth(counts), self._lower.least_wealth(opposite))
        gap = max(-float(_score(worse.max())), 0) + _CAUTION
        return float(variance * (2 * gap / (self._width + 1)) ** 2)

    def bet(self, draws: Draws, fewest: float, most: float) -> None:
        """`fewest` and `most` bound how many draws there will be, these included."""
        size, done = self._size, 0
        while done < len(draws.lows):
            needed = max(self.draws_needed(draws.variance), fewest - done)
            left = max(min(needed, most - done), len(draws.lows) - done)
            spread = math.sqrt(left * draws.variance)
            taken = max(int(min(left / _STEPS, _MOST_CELLS / (len(self._upper.counts) + 1))), 1)
            part = slice(done, done := done + taken)
            self._upper.bet(draws.highs[part], draws.most, spread)
            self._lower.bet(size - draws.lows[part], size - draws.least, spread)
            self.know(0, size)


class _End:
    """The gamblers for an upper end. Each stands for the counts from its own up to the next."""

    def __init__(self, size: int, step: int, risk: float) -> None:
        self.most, self._step = size, step
        self.counts = np.arange(0, size + 1, step)
        self._wealth = np.full(len(self.counts), risk)

    def keep(self, least: int, most: int) -> None:
        self.most = min(self.most, most)
        kept = (least - self._step < self.counts) & (self.counts <= self.most)
        self.counts, self._wealth = self.counts[kept], self._wealth[kept]

    def least_wealth(self, counts: Integers) -> Floats:
        """Among the gamblers who must win to rule out each of some counts, and all above it."""
        least = np.minimum.accumulate(np.append(self._wealth, 1)[::-1])[::-1]
        places = self.counts.searchsorted(counts - self._step, side="right")
        return np.where(counts > self.most, 1.0, least[places])

    def bet(self, values: Floats, ceiling: float, spread: float) -> None:
        """With the stakes that would most often reach 1 if the sum to come were normal."""
        wealth, counts = np.clip(self._wealth, 1e-300, 1), self.counts
        stakes = np.exp(-(_score(wealth) ** 2) / 2) / wealth / (math.sqrt(math.tau) * spread)
        stakes = np.minimum(stakes, _MOST_STAKED / np.maximum(ceiling - counts, 1e-9))
        self._wealth *= (1 + stakes * (counts - values[:, None])).prod(axis=0)
        if len(standing := counts[self._wealth < 1]):
            self.most = min(self.most, int(standing[-1]) + self._step - 1)
        elif len(counts):
            self.most = min(self.most, int(counts[0]))


def _score(wealth: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(wealth))
