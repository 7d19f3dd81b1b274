"""Small planning problems, and their answers by means too plain to be wrong."""

import random
from functools import cache
from itertools import combinations, product

import numpy as np

from askless.logic.expression import Atom
from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE, UNASKED, Outcomes, members
from askless.logic.parsing import parse_with
from askless.logic.status import Status
from askless.planning.costs import Costs, PricedRule
from askless.planning.inputs.trace import Trace
from askless.planning.plans import next_check
from askless.runtime.program import Program
from tests.support import Scenario


def trace_of(text, costs, rows, weights=None):
    """Rows are sequences of 0 and 1, with checks in written order."""
    formula = Formula(parse_with(text, cache(Atom)))
    rule = PricedRule(formula, formula.names, Costs(costs, [0] * len(costs)))
    table = np.array([[TRUE * int(cell) for cell in row] for row in rows], np.uint8)
    return Trace(rule, table, None if weights is None else np.array(weights, float))


def correlated(text, checks, seed):
    rng = random.Random(seed)
    rows = [[rng.random() < 0.45 for _ in range(checks)] for _ in range(12)]
    costs = [rng.choice((0, 1, 2, 3, 7, 20)) for _ in range(checks)]
    return trace_of(text, costs, rows, [rng.random() for _ in rows])


def product_of(text, costs, rates):
    rows = list(product((0, 1), repeat=len(rates)))
    return trace_of(text, costs, rows, np.where(rows, rates, 1 - np.array(rates)).prod(axis=1))


def independent(text, checks, seed):
    """A trace of a random product distribution, and its rates."""
    rng = random.Random(seed)
    rates = [rng.uniform(0.05, 0.95) for _ in range(checks)]
    return product_of(text, [rng.uniform(1, 10) for _ in rates], rates), rates


def awkward(seed, outcomes=(0, 0, 0, 2, 2, 2, 1, 3), checks=5, scorecards=False):
    """Any shape of rule, with repeats, guards, `always` and resources."""
    scenario = Scenario(seed, checks=checks, scorecards=scorecards)
    program, rng = Program(scenario.expression), random.Random(seed)
    costs = Costs([unit.cost for unit in program.units], program.needs[: len(program.checks)])
    table = np.array([[rng.choice(outcomes) for _ in program.checks] for _ in range(12)], np.uint8)
    return Trace(PricedRule(program.formula, program.names, costs), table)


def price(trace, checks):
    units = set(checks).union(*(members(trace.rule.costs.needs[check]) for check in checks))
    return sum(trace.rule.costs.prices[unit] for unit in units)


def item_costs(trace, plan):
    costs = []
    for row in trace.table.tolist():
        outcomes = Outcomes()
        while (check := next_check(plan, Status(trace.rule.formula, outcomes))) is not None:
            outcomes = outcomes.after(check, row[check])
        costs.append(price(trace, list(members(outcomes.asked))))
    return np.array(costs)


def mean_cost(trace, plan):
    return np.average(item_costs(trace, plan), weights=trace.weights)


def best_tree_cost(trace):
    weights = np.ones(len(trace.table)) if trace.weights is None else trace.weights

    @cache
    def least(outcomes):
        asked = list(members(outcomes.asked))
        rows = (trace.table[:, asked] == [outcomes.of(check) for check in asked]).all(axis=1)
        status = Status(trace.rule.formula, outcomes)
        if not (rows.any() and (status.wanted or status.askable)):
            return weights[rows].sum() * price(trace, asked)
        return min(
            least(outcomes.after(check, FALSE)) + least(outcomes.after(check, TRUE))
            for check in members(status.wanted or status.askable)
        )

    return least(Outcomes()) / weights.sum()


def certificate_cost(trace):
    formula = trace.rule.formula
    always = [i for i, check in enumerate(formula.checks) if check.always and check.when is None]

    def settles(row, checks):
        outcomes = Outcomes()
        for check in checks:  # Guards are written before what they guard.
            if Status(formula, outcomes).allowed >> check & 1 and row[check] != UNASKED:
                outcomes = outcomes.after(check, row[check])
        return Status(formula, outcomes).value is not None

    checks = range(len(formula.checks))
    subsets = [each for size in range(len(checks) + 1) for each in combinations(checks, size)]
    costs = [
        min(price(trace, [*each, *always]) for each in subsets if settles(row, each))
        for row in trace.table.tolist()
    ]
    return np.average(costs, weights=trace.weights)
