"""The best decision tree of a small rule whose outcomes are all true or false.

A state says of each check whether it is unasked, false or true, as a digit in base three. Dynamic
programming over arrays of all the states is quick enough to repeat while a rule runs.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE, UNASKED, members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Order
from askless.planning.problem import Problem
from askless.planning.ranges import Ranges
from askless.planning.tree import Tree, build_tree
from askless.stats.sample import Floats, Sample, flags

_TIE = 1 + 1e-9


def solve_dense_tree(problem: Problem, fallback: Order) -> Tree:
    """A tree that departs from the fallback order only where that is cheaper.

    An outcome that is not true is planned for as if it were false.
    """
    checks, order = len(problem.checks), np.array(fallback.order)
    options, masses = _options(problem.formula)[order], _masses(problem.sample)
    prices, asked = _prices(problem.costs)[order], _states(checks)[1]
    strides = 3 ** order[:, None]
    reached = np.flatnonzero(options.any(axis=0) & (masses > 0))
    depths = np.bitwise_count(asked[reached])
    least, choices = np.zeros(3**checks), np.full(3**checks, -1)
    for depth in reversed(range(checks)):
        states = reached[depths == depth]
        open_to = options[:, states]
        steps = strides * open_to
        costs = masses[states] * prices[:, asked[states]]
        costs += least[states + steps] + least[states + 2 * steps]
        costs[~open_to] = np.inf
        least[states] = costs.min(axis=0)
        choices[states] = order[(costs <= least[states] * _TIE).argmax(axis=0)]

    def choose(status: Status) -> int | None:
        false, _, true, _ = status.outcomes
        check = int(choices[int(f"{false:b}", 3) + 2 * int(f"{true:b}", 3)])
        return None if check < 0 else check

    return build_tree(problem.formula, choose, fallback)


@cache
def _states(checks: int) -> tuple[Sample, NDArray[np.intp]]:
    """Every state as a row of a sample, and the mask of the checks that each has asked."""
    digits = np.arange(3**checks)[:, None] // 3 ** np.arange(checks) % 3
    table = np.array([UNASKED, FALSE, TRUE], np.uint8)[digits]
    return Sample.of(table), (digits > 0) @ (1 << np.arange(checks))


def _options(formula: Formula) -> NDArray[np.bool_]:
    """For each check, the states in which a plan may ask it next."""
    states = _states(len(formula.checks))[0]
    ranges = Ranges(formula, states, [states.rows] * len(formula.checks))
    matters, wanted = ranges.relevant_rows(), ranges.relevant_rows(formula.always)
    allowed = [
        ranges.allowed(check) & ~(true | false)
        for check, (true, false) in enumerate(zip(states.true, states.false, strict=True))
    ]
    free, forced = states.rows, []
    for may, must in zip(allowed, wanted, strict=True):
        forced.append(free & may & must)
        free &= ~forced[-1]
    options = zip(forced, allowed, matters, strict=True)
    return flags([must | free & may & useful for must, may, useful in options], states.size)


def _masses(sample: Sample) -> Floats:
    """For each state, the weight of the rows that agree with it."""
    checks = len(sample.true)
    states = 3 ** np.arange(checks) @ (1 + flags(sample.true, sample.size))
    masses = np.bincount(states, sample.weights, 3**checks).astype(np.float64)
    for check in range(checks):
        thirds = masses.reshape(-1, 3, 3**check)
        thirds[:, 0] = thirds[:, 1] + thirds[:, 2]
    return masses


def _prices(costs: Costs) -> Floats:
    """For each check, its cost after each mask of checks, which have paid for their resources."""
    checks = len(costs.needs)
    masks = np.arange(1 << checks)
    prices = np.repeat(np.array(costs.prices[:checks], np.float64)[:, None], len(masks), axis=1)
    for resource in members(costs.needed_by((1 << checks) - 1)):
        users = [check for check in range(checks) if costs.needs[check] >> resource & 1]
        prices[users] += costs.prices[resource] * (masks & sum(1 << each for each in users) == 0)
    return prices
