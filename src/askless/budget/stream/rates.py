"""How often to audit a proposal, given its risk and a price on mistakes.

Each proposal gets the rate that costs least, counting the audits and, at that price, what their
catches add to the bound. Safe proposals are seldom audited, doubtful ones often, and the worst
always, which is to decline them. Prices and risks lie on grids, so that all this is a table.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.bound import penalty
from askless.budget.guarantee.terms import Budget
from askless.stats.sample import Floats

_STEP = math.sqrt(2)
_RISKIEST = 2.0

PRICES: Floats = 0.5 * _STEP ** np.arange(28)
"""What a mistake may cost, as multiples of what a typical proposal saves."""
NEVER = len(PRICES)
"""The place of a further price, at which every proposal is declined."""
BINS: Floats = _RISKIEST / _STEP ** np.arange(36)
"""A proposal's risk, over what it saves as a multiple of the typical."""
TINY = 1e-12


class RateTables(NamedTuple):
    """Each is indexed by λ, price and bin."""

    rates: Floats
    growth: Floats
    """How much the bound is expected to grow for each wrong proposal."""
    variance: Floats


def rate_tables(lambdas: Floats, lowest_rate: float, caution: float = 0.0) -> RateTables:
    """`caution` charges extra for large jumps of the bound, by their size times λ."""
    # Few distinct rates keep the ledger's work small.
    choices = np.exp2(-np.arange(1 - 3 * math.log2(lowest_rate)) / 3)
    jumps = penalty(choices, lambdas[:, None]) / lambdas[:, None]
    priced_risks = np.multiply.outer(PRICES, BINS)[:, :, None]
    feared = jumps * (1 + caution * jumps * lambdas[:, None])
    best = (choices * (1 + priced_risks * feared[:, None, None])).argmin(axis=-1)
    best = np.pad(best, [(0, 0), (0, 1), (0, 0)])  # for NEVER
    rates, jump = choices[best], jumps[np.arange(len(lambdas))[:, None, None], best]
    return RateTables(rates, rates * jump, rates * jump**2)


def bin_of(relative_risk: float) -> int:
    place = round(math.log(_RISKIEST / max(relative_risk, TINY), _STEP))
    return min(max(place, 0), len(BINS) - 1)


def bins_of(relative_risks: Floats) -> NDArray[np.intp]:
    places = np.rint(np.log(_RISKIEST / np.maximum(relative_risks, TINY)) / math.log(_STEP))
    bins: NDArray[np.intp] = np.clip(places, 0, len(BINS) - 1).astype(np.intp)
    return bins


@cache
def price_pairs(budget: Budget) -> NDArray[np.intp]:
    """The prices to try for a wrong false (row 0) and a wrong true (row 1), by their places."""
    places = np.arange(NEVER)
    permitted = np.array([[budget.permits(False)], [budget.permits(True)]])
    if [term.name for term in budget.terms] == ["max_error"] or not permitted.all():
        return np.where(permitted, places, NEVER)
    # With a limit for each kind of mistake, one kind may be far scarcer than the other.
    higher = [np.minimum(places + gap, NEVER) for gap in (3, 6, 9, NEVER)]
    uneven = [pair for each in higher for pair in ([places, each], [each, places])]
    return np.hstack([[places, places], *uneven])
