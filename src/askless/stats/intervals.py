"""Exact tests of how many items of a population have some property, from samples of them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from askless.stats.sample import Floats

PValue = Callable[[int], float]
"""Of the claim that there are at least so many hits. It never rises with the count."""

_GRID = 300
_FAR = 2e-4  # the chance with which each far end of a stratum's count is ruled out


class Stratum(NamedTuple):
    """Some items, of which some were drawn without replacement, and some of those were hits."""

    size: int
    drawn: int
    hits: int

    def reversed(self) -> "Stratum":
        return self._replace(hits=self.drawn - self.hits)


def p_value(strata: Sequence[Stratum], luck: float = 1.0) -> PValue:
    """The most that any split of a count makes it likely that the estimate is this low.

    Args:
        strata: One or two.
        luck: A uniform draw that breaks ties, so that whole numbers cost no power.

    >>> [round(p_value([Stratum(1000, 100, 0)])(count), 3) for count in (0, 28, 29)]
    [1.0, 0.05, 0.045]
    """
    sampled = sorted((e for e in strata if 0 < e.drawn < e.size), key=lambda e: e.size / e.drawn)
    rest = sum(each.hits if each.drawn else each.size for each in strata if each not in sampled)
    if len(sampled) == 2:
        totals, chances = _splits(*sampled, luck)
        return lambda count: float(chances[totals.searchsorted(count - rest)])
    return lambda count: _tail(sampled[0], count - rest, luck) if sampled else float(count <= rest)


def most_hits(tests: Sequence[PValue], weights: Sequence[float], size: int, risk: float) -> int:
    """An upper bound from some stages, each of whose weights was fixed before it was drawn.

    The squares of the weights sum to at most 1, so at the true count the score is at most normal.
    """
    from scipy.special import ndtri

    most = -float(ndtri(risk))
    return bisect_left(range(1, size + 1), True, key=lambda n: score(tests, weights, n) >= most)


def score(tests: Sequence[PValue], weights: Sequence[float], count: int) -> float:
    """The weighted sum of the stages' normal scores against a count."""
    from scipy.special import ndtri

    chances = [min(test(count), 1.0) for test in tests]
    return float(-ndtri(chances) @ weights) if min(chances) else np.inf


def _tail(stratum: Stratum, count: int, luck: float = 1.0) -> float:
    if count > stratum.size - stratum.drawn + stratum.hits:
        return 0.0
    if count < stratum.hits:
        return 1.0
    [chances] = _chances(stratum, np.array([count]), np.arange(stratum.hits + 1))
    return float(chances[:-1].sum() + luck * chances[-1])


def _splits(a: Stratum, b: Stratum, luck: float) -> tuple[Any, Floats]:
    """Rising totals, and the p-value of every count up to each. A last one is for all beyond."""
    (ends_a, hits_a, chances_a), (ends_b, hits_b, chances_b) = _cells(a), _cells(b)
    ratio = a.size / a.drawn / (b.size / b.drawn)
    room = np.clip(b.hits + luck + (a.hits - hits_a) * ratio - hits_b[0], 0, len(hits_b))
    below, whole = np.pad(chances_b.cumsum(axis=1), [(0, 0), (1, 0)]), room.astype(int)
    at_most = below[:, whole] + (room - whole) * np.pad(chances_b, [(0, 0), (0, 1)])[:, whole]
    unseen = (1 - chances_a.sum(axis=1))[:, None] + (1 - below[:, -1])
    totals, low = (ends_a[:, None] + ends_b).ravel(), (chances_a @ at_most.T + unseen).ravel()
    order = totals.argsort()
    most = np.maximum.accumulate(np.append(low[order], 0)[::-1])[::-1]
    return totals[order], most + 4 * _FAR


def _most(stratum: Stratum) -> int:
    counts = range(stratum.size + 1)
    return bisect_left(counts, True, key=lambda count: _tail(stratum, count) <= _FAR) - 1


def _cells(stratum: Stratum) -> tuple[Any, Any, Floats]:
    """The ends of ranges of its likely counts, the hits that they might give, and their chances.

    A low estimate gets less likely as a count grows, so a range is judged by its start.
    """
    low, high = stratum.size - _most(stratum.reversed()), _most(stratum)
    edges = np.unique(np.linspace(low, high + 1, _GRID + 1).astype(int))
    reach = 30 + int(12 * min(stratum.hits, stratum.drawn - stratum.hits) ** 0.5)
    hits = np.arange(max(stratum.hits - reach, 0), min(stratum.hits + reach, stratum.drawn) + 1)
    return edges[1:] - 1, hits, _chances(stratum, edges[:-1], hits)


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
