"""The price of a plan on bitsets, against the calls that real checks receive under that plan."""

import itertools
import random
from dataclasses import dataclass

import numpy as np
import pytest

from askless import Rule
from askless.offline.traces import record
from askless.planning.methods.search import local_search
from askless.planning.plans import Order, Plan, arrange, written
from askless.planning.problem import Problem
from askless.stats.sample import Sample
from askless.strategies.strategy import Strategy
from tests.support import Failure, Scenario


@dataclass
class Following:
    plan: Plan
    name: str = "given"

    def start(self, formula, costs, seed):
        return Strategy(self.plan)


def recorded(seed, count=30, **shape):
    """A scenario, its items and their trace. Only checks fail, as in a trace."""
    scenario = Scenario(seed, **shape)
    items, checks = scenario.items(count), {check.name for check in scenario.checks}
    for item in items:
        item.script |= {
            name: None
            for name, value in item.script.items()
            if name not in checks and isinstance(value, Failure)
        }
    return scenario, items, record(scenario.expression, items)[0]


@pytest.mark.parametrize("seed", range(60))
def test_a_plans_price_is_what_a_rule_spends_on_each_unit(seed):
    scenario, items, trace = recorded(seed, scorecards=seed >= 40)
    formula, checks = trace.rule.formula, range(len(scenario.checks))
    shuffled = tuple(random.Random(seed).sample(checks, len(checks)))
    for plan in (written(formula), Order(arrange(formula, shuffled)), Order(shuffled)):
        for item in items:
            item.calls.clear()
        list(Rule(scenario.expression, strategy=Following(plan), on_error="unknown").map(items))
        bills = [sum(scenario.bill(item, name) for item in items) for name in trace.rule.names]
        assert trace.problem.spending(plan) == pytest.approx([bill / len(items) for bill in bills])


def test_a_weighted_row_counts_as_that_many_rows():
    _, _, trace = recorded(3)
    rule, weights = trace.rule, np.arange(len(trace.table))
    weighted = Problem(rule.formula, rule.costs, Sample.of(trace.table, weights * 1.0))
    repeated = Problem(rule.formula, rule.costs, Sample.of(trace.table.repeat(weights, axis=0)))
    plan = written(rule.formula)
    assert weighted.spending(plan) == pytest.approx(repeated.spending(plan))


def test_local_search_comes_close_to_the_best_of_all_orders():
    ratios = []
    for seed in range(25):
        problem = recorded(seed, checks=5)[2].problem
        orders = {arrange(problem.formula, each) for each in itertools.permutations(problem.checks)}
        best = min(problem.cost(Order(order)) for order in orders)
        found = problem.cost(local_search(problem, effort=1e6))
        ratios.append(found / best if best else 1 + found)
    assert min(ratios) >= 1 - 1e-9
    assert max(ratios) < 1.15
    assert sum(ratios) / len(ratios) < 1.01
