"""Plans one stage of a count: where to split the items, and how many to draw from each side."""

import math
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Flags
from askless.stats.sample import Floats

_BELIEF = 100  # how many sampled items the stand-in's own chances count for
_DOUBT = 1.2  # times the root of the hits, by which a split's test must allow for more of them
_SHARES = np.geomspace(1e-7, 1, 1500)[:, None]
_UPPER_SIDES = np.geomspace(0.01, 0.9, 16)


class Design(NamedTuple):
    threshold: float
    """The items whose chance is above it are the second stratum."""
    shares: Floats
    """Of each stratum, to draw."""
    size: float


class Aim(NamedTuple):
    items: float
    variance: float
    """That the stage's estimate should have."""
    is_even: bool
    """Whether both strata must have one rate, as where labels share a sample."""


def plain_design(aim: Aim, rate: float) -> Design:
    return _design(aim, math.inf, np.array([1.0, 0.0]), np.array([rate, rate]))


def split_designs(aim: Aim, hits: Flags, foretold: Floats, chances: Floats) -> list[Design]:
    """From the last stage's hits and the chances that they had, and from some chances now."""
    designs = []
    for threshold in np.unique(np.quantile(chances, 1 - _UPPER_SIDES)):
        sides = [(chances > threshold) == side for side in (False, True)]
        if sides[True].any():
            tested = [hits[(foretold > threshold) == side] for side in (False, True)]
            rates = [
                (seen.sum() + _BELIEF * chances[side].mean() + 0.5) / (len(seen) + _BELIEF + 1)
                for side, seen in zip(sides, tested, strict=True)
            ]
            designs.append(_design(aim, threshold, np.mean(sides, axis=1), np.array(rates)))
    return designs


def _design(aim: Aim, threshold: float, sides: Floats, rates: Floats) -> Design:
    sizes, spreads = aim.items * sides, np.sqrt(rates * (1 - rates))
    shares = np.minimum(_SHARES * (np.ones(2) if aim.is_even else spreads / spreads.min()), 1)
    hits = shares * sizes * spreads**2
    doubt = _DOUBT * np.sqrt(hits) if math.isfinite(threshold) else 0
    variances = ((hits + doubt) * (1 - shares) / shares**2).sum(axis=1)
    chosen = shares[np.argmax(variances <= aim.variance)]
    return Design(threshold, chosen, float(chosen @ sizes))
