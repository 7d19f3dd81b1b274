"""The best decision tree of a small rule, by dynamic programming over partial outcomes.

No plan that asks only checks that matter costs less on the sample, provided that every outcome is
true or false. After any other outcome the tree hands over to an order.
"""

from functools import cache

from askless.logic.outcomes import FALSE, TRUE, Outcomes, members
from askless.logic.status import Status
from askless.planning.methods.shapes import Unsupported
from askless.planning.plans import Order, next_check
from askless.planning.problem import Problem
from askless.planning.tree import Tree, build_tree

MAX_CHECKS = 10


def solve_tree(problem: Problem, fallback: Order) -> Tree:
    """A tree that departs from the fallback order only where that is cheaper.

    >>> import numpy as np
    >>> from askless.logic.expression import Atom
    >>> from askless.logic.formula import Formula
    >>> from askless.planning.costs import Costs
    >>> from askless.stats.sample import Sample
    >>> a, b, c, d = map(Atom, "abcd")
    >>> sample = Sample.of(np.array([[0, 0, 2, 0], [2, 0, 0, 2]], np.uint8))
    >>> problem = Problem(Formula(a & b | c | d), Costs([1, 1, 10, 10], [0] * 4), sample)
    >>> problem.cost(solve_tree(problem, Order((2, 3, 0, 1))))
    11.0
    """
    check_size(problem)
    formula, costs = problem.formula, problem.costs
    choices: dict[Outcomes, int] = {}

    @cache
    def min_cost(outcomes: Outcomes, rows: int, paid: int, free: bool) -> float:
        status = Status(formula, outcomes)
        if (default := next_check(fallback, status)) is None:
            return 0.0
        others = status.askable & ~(1 << default) if free and not status.wanted else 0
        mass, best = problem.sample.mass(rows), float("inf")
        for check in (default, *members(others)):
            cost = mass * costs.alone(check, paid)
            for outcome, part in problem.split(rows, check):
                if cost < best:
                    after = outcomes.after(check, outcome)
                    on_tree = free and outcome in (FALSE, TRUE)
                    cost += min_cost(after, part, paid | costs.needs[check], on_tree)
            if cost < best * (1 - 1e-9):
                best, choices[outcomes] = cost, check
        return best

    min_cost(Outcomes(), problem.sample.rows, 0, True)
    return build_tree(formula, lambda status: choices.get(status.outcomes), fallback)


def check_size(problem: Problem, limit: int = MAX_CHECKS) -> None:
    if len(problem.checks) > limit:
        raise Unsupported(f"takes up to {limit} checks, and this rule has {len(problem.checks):,}")
