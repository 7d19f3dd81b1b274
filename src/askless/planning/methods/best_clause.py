"""The best order of a clause, by dynamic programming over the sets of checks that come first.

It is exact for any distribution and any resources, in O(n·2ⁿ) time whatever the number of rows.
The problem is NP-hard (Theorem 2.2), hence the limit.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from askless.logic.outcomes import members
from askless.planning.costs import Costs
from askless.planning.methods.shapes import Unsupported
from askless.stats.sample import Floats, Sample, flags

MAX_CHECKS = 22


def solve_clause(settles: Mapping[int, int], costs: Costs, sample: Sample, rows: int) -> list[int]:
    """The best order on some rows, given the rows that each check settles.

    >>> sample = Sample(4, [], [], [], np.array([0.2, 0.3, 0.2, 0.3]))
    >>> solve_clause({0: 0b0011, 1: 0b1100, 2: 0b1010}, Costs([1] * 3, [0] * 3), sample, 0b1111)
    [0, 1, 2]
    """
    by_cost = sorted(settles, key=lambda check: (costs.alone(check), check))

    def dominates(one: int, other: int) -> bool:
        cheaper = costs.prices[one] <= costs.prices[other]
        needs_more = costs.needs[one] & ~costs.needs[other]
        return cheaper and not needs_more and not settles[other] & rows & ~settles[one]

    # A check that settles nothing, or only what a cheaper one does, may as well go last.
    useful: list[int] = []
    for check in by_cost:
        if settles[check] & rows and not any(dominates(other, check) for other in useful):
            useful.append(check)
        if len(useful) > MAX_CHECKS:
            raise Unsupported(
                f"takes a flat rule with up to {MAX_CHECKS} checks worth asking early"
            )
    still_open = _open_mass([settles[check] for check in useful], sample, rows)
    order = [useful[bit] for bit in _cheapest_path(still_open, _totals(useful, costs))]
    return order + [check for check in by_cost if check not in useful]


def _open_mass(settles: Sequence[int], sample: Sample, rows: int) -> Floats:
    """For each set of checks, the weight of the rows that none of them settles."""
    patterns = np.zeros(sample.size, np.intp)
    for bit, column in enumerate(flags(list(settles), sample.size)):
        patterns |= column.astype(np.intp) << bit
    weights = flags([rows], sample.size)[0] * (1.0 if sample.weights is None else sample.weights)
    within = np.bincount(patterns, weights, 1 << len(settles)).astype(np.float64, copy=False)
    for bit in range(len(settles)):
        halves = within.reshape(-1, 2, 1 << bit)
        halves[:, 1] += halves[:, 0]
    return within[::-1].copy()


def _totals(checks: Sequence[int], costs: Costs) -> Floats:
    """For each set of checks, its cost with each resource paid once."""
    users: dict[int, int] = {}
    totals = np.zeros(1)
    for bit, check in enumerate(checks):
        totals = np.concatenate([totals, totals + costs.prices[check]])
        for resource in members(costs.needs[check]):
            users[resource] = users.get(resource, 0) | 1 << bit
    sets = np.arange(len(totals), dtype=np.int32)
    for resource, mask in users.items():
        totals[sets & mask != 0] += costs.prices[resource]
    return totals


def _cheapest_path(still_open: Floats, totals: Floats) -> list[int]:
    """The sequence in which to add members, from the empty set to the full one."""
    size = len(totals).bit_length() - 1
    sizes = np.bitwise_count(np.arange(len(totals), dtype=np.int32))
    least = np.full(len(totals), np.inf)
    least[0] = 0.0
    last = np.zeros(len(totals), np.int8)
    for count in range(1, size + 1):
        sets = np.flatnonzero(sizes == count)
        total, best, choice = totals[sets], least[sets], last[sets]
        for bit in range(size):
            # Where the bit is not a member this is a larger set, whose cost is still infinite.
            before = sets ^ 1 << bit
            cost = least[before] + still_open[before] * (total - totals[before])
            choice[cost <= best] = bit
            np.minimum(best, cost, out=best)
        least[sets], last[sets] = best, choice

    path, remaining = [], len(totals) - 1
    while remaining:
        path.append(int(last[remaining]))
        remaining ^= 1 << path[-1]
    return path[::-1]
