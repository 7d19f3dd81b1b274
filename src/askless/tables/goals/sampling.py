"""Plans a count's sample: where to split the rows, and how many to draw from each side."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Flags
from askless.stats.sample import Floats

_BELIEF = 60  # how many pilot rows the stand-in's own chances count for
_MARGIN = 1.04  # of the variance, since a second look costs much more
_SHARES = np.geomspace(1e-6, 1, 1500)[:, None]
_UPPER_SIDES = np.geomspace(0.01, 0.9, 16)


class Design(NamedTuple):
    threshold: float
    """The rows whose chance is above it are the second stratum."""
    shares: Floats
    """Of each stratum, to draw."""
    size: float


class Aim(NamedTuple):
    items: float
    reach: float
    """Half the width of the interval, in items."""
    risk: float
    is_even: bool
    """Whether both strata must have one rate, as where labels share a sample."""

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.risk / 2)


def plain_design(aim: Aim, hits: Flags) -> Design:
    """From whether each row of a pilot had the answer."""
    rate = (hits.sum() + 1) / (len(hits) + 2)
    return _design(aim, math.inf, np.array([1.0, 0.0]), np.array([rate, rate]))


def split_design(aim: Aim, hits: Flags, foretold: Floats, chances: Floats) -> Design:
    """The same from the chances that the pilot's rows had, and that some other rows have now."""
    designs = [plain_design(aim, hits)]
    is_tested = np.arange(len(hits)) >= len(hits) // 4  # The first rounds met a poorer model.
    for threshold in np.unique(np.quantile(chances, 1 - _UPPER_SIDES)):
        sides = [(chances > threshold) == side for side in (False, True)]
        if sides[True].any():
            tested = [hits[is_tested & ((foretold > threshold) == side)] for side in (False, True)]
            rates = [
                (seen.sum() + _BELIEF * chances[side].mean() + 0.5) / (len(seen) + _BELIEF + 1)
                for side, seen in zip(sides, tested, strict=True)
            ]
            designs.append(_design(aim, threshold, np.mean(sides, axis=1), np.array(rates)))
    return min(designs, key=lambda design: design.size)


def _design(aim: Aim, threshold: float, sides: Floats, rates: Floats) -> Design:
    sizes, spreads = aim.items * sides, np.sqrt(rates * (1 - rates))
    shares = np.minimum(_SHARES * (np.ones(2) if aim.is_even else spreads / spreads.min()), 1)
    # An exact interval is wider than the normal one, by about a hit in each stratum.
    variances = (sizes * spreads**2 + (sizes > 0) / shares) * (1 / shares - 1)
    reaches = aim.z * np.sqrt(_MARGIN * variances.sum(axis=1)) + (1 / shares[:, 0] - 1) / 4
    chosen = shares[np.argmax(reaches <= aim.reach)]
    return Design(threshold, chosen, float(chosen @ sizes))
