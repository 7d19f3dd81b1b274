"""Exact bounds on how many items of a population have some property, from a sample of them."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from askless.stats.sample import Floats

_GRID = 400
_FOR_RANGES = 0.04  # of the risk, to rule out the far ends of each stratum's count


class Stratum(NamedTuple):
    """Some items, of which some were drawn without replacement, and some of those were hits."""

    size: int
    drawn: int
    hits: int

    def reversed(self) -> "Stratum":
        return self._replace(hits=self.drawn - self.hits)


def most_hits(strata: Sequence[Stratum], risk: float) -> int:
    """An upper bound on the hits in one or two strata, which fails with at most some `risk`.

    It is the largest total that some split makes the estimate likely enough to be this low.

    >>> most_hits([Stratum(1000, 100, 0)], 0.05), most_hits([Stratum(10, 10, 3)], 0.05)
    (28, 3)
    """
    sampled = [each for each in strata if 0 < each.drawn < each.size]
    certain = sum(each.hits if each.drawn else each.size for each in strata if each not in sampled)
    if len(sampled) < 2:
        return certain + sum(_most(each, risk) for each in sampled)
    (starts_a, ends_a, hits_a, chances_a), (starts_b, ends_b, hits_b, chances_b) = (
        _cells(each, risk * _FOR_RANGES / 4) for each in sampled
    )
    a, b = sampled
    # The chance falls as either count grows, so each cell is judged by its start.
    ratio = a.size / a.drawn / (b.size / b.drawn)
    room = np.floor(b.hits + (a.hits - hits_a) * ratio + 1e-9) - hits_b[0] + 1
    at_most = np.pad(chances_b.cumsum(axis=1), [(0, 0), (1, 0)])
    low = chances_a @ at_most[:, np.clip(room, 0, len(hits_b)).astype(int)].T
    unseen = (1 - chances_a.sum(axis=1))[:, None] + (1 - at_most[:, -1])
    totals = (ends_a[:, None] + ends_b)[low + unseen > risk * (1 - _FOR_RANGES)]
    return certain + int(totals.max(initial=starts_a[0] + starts_b[0]))


def fewest_hits(strata: Sequence[Stratum], risk: float) -> int:
    return sum(each.size for each in strata) - most_hits([e.reversed() for e in strata], risk)


def _most(stratum: Stratum, risk: float) -> int:
    seen = np.arange(stratum.hits + 1)

    def is_too_many(count: int) -> bool:
        return bool(_chances(stratum, np.array([count]), seen).sum() <= risk)

    return bisect_left(range(stratum.size + 1), True, lo=stratum.hits, key=is_too_many) - 1


def _cells(stratum: Stratum, risk: float) -> tuple[Any, Any, Any, Floats]:
    """Ranges of its likely counts, the samples that they might give, and the chance of each."""
    low, high = stratum.size - _most(stratum.reversed(), risk), _most(stratum, risk)
    edges = np.unique(np.linspace(low, high + 1, _GRID + 1).astype(int))
    reach = 30 + int(12 * min(stratum.hits, stratum.drawn - stratum.hits) ** 0.5)
    hits = np.arange(max(stratum.hits - reach, 0), min(stratum.hits + reach, stratum.drawn) + 1)
    return edges[:-1], edges[1:] - 1, hits, _chances(stratum, edges[:-1], hits)


def _chances(stratum: Stratum, counts: Any, hits: Any) -> Floats:
    """Hypergeometric, with a row for each count. SciPy's own is a hundred times slower."""
    from scipy.special import gammaln

    def ways(n: Any, k: Any) -> Any:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(np.maximum(n - k + 1, 0))

    size, drawn, counts = stratum.size, stratum.drawn, counts[:, None]
    chances: Floats = np.exp(
        ways(counts, hits) + ways(size - counts, drawn - hits) - ways(size, drawn)
    )
    return chances
