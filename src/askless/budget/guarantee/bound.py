"""A bound on unseen mistakes that holds at all times, on any stream.

Each shortcut is audited with probability p. If M wrong ones went unaudited, and each that was
caught adds η to S, where (1 − p)·e^λ + p·e^(−η) = 1, then exp(λM − S) is a supermartingale. So is
its mean over a fixed grid of λ, and by Ville's inequality that mean stays below 1/δ for ever with
probability 1 − δ. Large λ serve short streams and small ones long streams, so none must be chosen.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from askless.stats.sample import Floats

LAMBDAS: Floats = np.exp2(-np.arange(14.0))

_EXCLUDED = 1e100  # in S, this takes a λ out of the mean, which can only lower the mean


def penalty(rates: Floats | float, lambdas: Floats | float) -> Floats:
    """η at audit rates and λs. Where no η exists, that λ cannot survive a single toss."""
    room = (1 - (1 - rates) * np.exp(lambdas)) / rates
    return np.where(room > 0, -np.log(np.maximum(room, 1e-300)), _EXCLUDED)


@lru_cache(maxsize=64)
def penalties(rate: float) -> Floats:
    """η for each of `LAMBDAS`."""
    return penalty(rate, LAMBDAS)


class Bound:
    """Bounds the unaudited mistakes among the shortcuts that it is told of."""

    def __init__(self, risk: float) -> None:
        self._threshold = math.log(len(LAMBDAS) / risk)
        self.scores: Floats = np.zeros(len(LAMBDAS))
        """S for each λ."""
        self.lowest_rate = 1.0
        self._cached: tuple[float, int] | None = None

    def toss(self, rate: float) -> None:
        """Note that a coin was tossed at an audit rate."""
        self.lowest_rate = min(self.lowest_rate, rate)

    def catch(self, rate: float, count: float = 1.0) -> None:
        """Note a wrong shortcut that was audited at a rate."""
        self.scores = np.minimum(self.scores + count * penalties(rate), _EXCLUDED)
        self._cached = None

    def mistakes(self, rate: float = 1.0, pending: Iterable[float] = ()) -> int:
        """The bound after a toss at `rate`, if audits at the `pending` rates all turn out wrong."""
        rate = min(rate, self.lowest_rate)
        if waiting := [penalties(each) for each in pending]:
            return self._solve(self._valid_scores(rate) + np.sum(waiting, axis=0))
        if self._cached is None or self._cached[0] != rate:
            self._cached = rate, self._solve(self._valid_scores(rate))
        return self._cached[1]

    def by_lambda(self) -> Floats:
        """The bound that each λ would give alone. The real one is a little under the least."""
        return (self._valid_scores(self.lowest_rate) + self._threshold) / LAMBDAS

    def _valid_scores(self, rate: float) -> Floats:
        return (
            np.where(penalties(rate) < _EXCLUDED, self.scores, _EXCLUDED)
            if rate < 1
            else self.scores
        )

    def _solve(self, scores: Floats) -> int:
        """The largest M that keeps the mean under 1/δ. Newton's steps fall to it from above."""
        mistakes = float(np.min((scores + self._threshold) / LAMBDAS))
        for _ in range(4):
            terms = np.exp(np.minimum(LAMBDAS * mistakes - scores - self._threshold, 0))
            mistakes -= max(math.log(terms.sum()), 0) * terms.sum() / (terms @ LAMBDAS)
        return math.floor(mistakes + 1e-6)
