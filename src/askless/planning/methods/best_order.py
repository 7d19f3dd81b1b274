"""The best order of any small rule, among those in which guards precede what they guard.

Which rows ask a check depends only on the set of checks before it. Which rows have paid for a
resource depends on their order too, so both make up a dynamic programming state.
"""

from functools import reduce
from operator import or_

from askless.logic.outcomes import members
from askless.planning.methods.best_clause import solve_clause
from askless.planning.methods.search import local_search
from askless.planning.methods.shapes import Unsupported
from askless.planning.plans import Order
from askless.planning.problem import Problem

MAX_CHECKS = 14
_MAX_STATES = 60_000
_BOUNDING_EFFORT = 100_000

_State = tuple[int, tuple[int, ...]]  # the checks passed, and the rows that have each resource
_Level = dict[_State, tuple[float, tuple[int, ...]]]  # the least cost of each, and its order


def solve_order(problem: Problem) -> Order:
    """An order that no other beats on the problem's sample.

    >>> import numpy as np
    >>> from askless.logic.expression import Atom
    >>> from askless.logic.formula import Formula
    >>> from askless.planning.costs import Costs
    >>> from askless.stats.sample import Sample
    >>> a, b, c = map(Atom, "abc")
    >>> sample = Sample.of(np.array([[2, 0, 2], [2, 2, 2], [2, 0, 0]], np.uint8))
    >>> solve_order(Problem(Formula(a & b | c), Costs([5, 1, 1], [0] * 3), sample))
    Order(order=(2, 1, 0))
    """
    formula, sample = problem.formula, problem.sample
    if problem.settles is not None:
        settles = dict(enumerate(problem.settles))
        return Order(tuple(solve_clause(settles, problem.costs, sample, sample.rows)))
    if len(problem.checks) > MAX_CHECKS:
        raise Unsupported(
            f"takes a nested or guarded rule of up to {MAX_CHECKS} checks, "
            f"and this has {len(problem.checks):,}"
        )

    incumbent = local_search(problem, _BOUNDING_EFFORT)
    bound = problem.cost(incumbent) * (1 - 1e-9)
    leading = list(members(reduce(or_, map(formula.mentions, formula.always), 0)))
    level: _Level = {(0, (0,) * len(problem.costs.prices)): (0.0, ())}
    states = 0
    for place in problem.checks:
        allowed = 1 << leading[place] if place < len(leading) else formula.everything
        level = _extend(problem, level, allowed, bound)
        if (states := states + len(level)) > _MAX_STATES:
            raise Unsupported(
                f"tries up to {_MAX_STATES:,} partial orders, and this rule needs more"
            )
    return Order(min(level.values())[1]) if level else incumbent


def _extend(problem: Problem, level: _Level, allowed: int, bound: float) -> _Level:
    """Add one check to each partial order, and keep what could still beat the bound."""
    prices, needs, mass = problem.costs.prices, problem.costs.needs, problem.sample.mass
    following: _Level = {}
    for (passed, fetched), (cost, order) in level.items():
        askable = problem.askable(passed)
        for check in members(allowed & ~passed):
            if problem.formula.guard_checks.get(check, 0) & ~passed:
                continue
            rows, paid = askable[check], list(fetched)
            spent = cost + prices[check] * mass(rows)
            for resource in members(needs[check]):
                spent += prices[resource] * mass(rows & ~paid[resource])
                paid[resource] |= rows
            if spent < bound:
                state = _state(problem, passed | 1 << check, paid)
                if state not in following or spent < following[state][0]:
                    following[state] = spent, (*order, check)
    return following


def _state(problem: Problem, passed: int, paid: list[int]) -> _State:
    """Forget payments on rows that will not need the resource again, so that states merge."""
    formula = problem.formula
    if not any(paid):
        return passed, tuple(paid)
    askable, wanted = problem.askable(passed), [0] * len(paid)
    for check in members(formula.everything & ~passed):
        for resource in members(problem.costs.needs[check]):
            wanted[resource] |= problem.sample.rows if check in formula.guards else askable[check]
    return passed, tuple(rows & later for rows, later in zip(paid, wanted, strict=True))
