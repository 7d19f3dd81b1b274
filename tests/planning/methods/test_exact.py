"""The exact planners, the bounds and the prices of models, against brute force."""

import random
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from pytest import approx

from askless import InputError
from askless.logic.outcomes import UNASKED
from askless.planning import lower_bound
from askless.planning.costs import Costs
from askless.planning.inputs.blanks import cost_range
from askless.planning.inputs.distribution import Distribution
from askless.planning.inputs.oracle import Independent, expected_cost, list_items
from askless.planning.inputs.trace import Trace
from askless.planning.lower_bound import certificate_lower_bound
from askless.planning.methods import best_order
from askless.planning.methods.best_order import solve_order
from askless.planning.methods.best_tree import solve_tree
from askless.planning.methods.dense_tree import solve_dense_tree
from askless.planning.methods.k_of_n import count_to_k
from askless.planning.methods.registry import METHODS, solve
from askless.planning.plans import Order, arrange, written
from askless.stats.sample import Sample, bitsets
from tests.planning import brute


def least(trace):
    orders = {arrange(trace.rule.formula, each) for each in permutations(trace.problem.checks)}
    return min(trace.problem.cost(Order(order)) for order in orders)


def scorecards(count, **options):
    return [brute.awkward(seed, scorecards=True, **options) for seed in range(count)]


def with_resources(trace, seed):
    rng, rule = random.Random(seed), trace.rule
    needs = [rng.randrange(4) << len(rule.names) for _ in rule.names]
    costs = Costs([*rule.costs.prices, 3, 8], needs)
    return replace(trace, rule=replace(rule, names=[*rule.names, "r", "s"], costs=costs))


def test_best_order_matches_every_permutation():
    texts = ["a or not b or c or d or e", "a and b or c and (d or not e)"]
    shared = [with_resources(brute.correlated(t, 5, s), s) for t in texts for s in range(25)]
    for trace in (*shared, *map(brute.awkward, range(80)), *scorecards(15)):
        assert brute.mean_cost(trace, solve_order(trace.problem)) == approx(least(trace))


def test_best_order_does_not_lean_on_its_first_guess(monkeypatch):
    def first_guess(problem, effort):
        return Order(arrange(problem.formula, ()))

    monkeypatch.setattr(best_order, "local_search", first_guess)
    for trace in map(brute.awkward, range(80)):
        assert brute.mean_cost(trace, solve_order(trace.problem)) == approx(least(trace))


@pytest.mark.parametrize("solver", [solve_tree, solve_dense_tree])
def test_best_tree_matches_plain_recursion(solver):
    for seed in range(80):
        trace = brute.awkward(seed, outcomes=(0, 2), scorecards=seed >= 60)
        tree = solver(trace.problem, Order(arrange(trace.rule.formula, ())))
        assert brute.mean_cost(trace, tree) == approx(brute.best_tree_cost(trace))


@pytest.mark.parametrize("k", range(1, 6))
def test_k_of_n_is_best(k):
    for seed in range(5):
        trace, rates = brute.independent(f"at_least({k}, a, not b, c, d, e)", 5, seed)
        tree = count_to_k(trace.rule.formula, trace.rule.costs, rates, Order(tuple(range(5))))
        assert brute.mean_cost(trace, tree) == approx(brute.best_tree_cost(trace))


def test_search_keeps_greedys_guarantee():
    for seed in range(20):
        distribution = Distribution(brute.correlated("a or b or c or d or e or f", 6, seed))
        search, greedy = (solve(distribution, method)[1] for method in ("search", "greedy"))
        assert distribution.mean_cost(search.order) <= distribution.mean_cost(greedy.order)
        assert search.guarantee == greedy.guarantee is not None


def test_lower_bound_matches_every_subset():
    for seed in range(20):
        trace = brute.awkward(seed, outcomes=(0, 2))
        assert certificate_lower_bound(trace) == approx(brute.certificate_cost(trace))


def test_lower_bound_stays_a_bound_when_it_divides_shared_costs(monkeypatch):
    monkeypatch.setattr(lower_bound, "_EFFORT", 0)
    for seed in range(25):
        trace = brute.awkward(seed, outcomes=(0, 1, 2))
        assert certificate_lower_bound(trace) <= brute.certificate_cost(trace) + 1e-9


def test_lower_bound_on_scorecards_matches_every_subset_or_is_a_little_under(monkeypatch):
    traces = scorecards(15, outcomes=(0, 2))
    cheapest = np.array([brute.certificate_cost(trace) for trace in traces])
    assert [certificate_lower_bound(trace) for trace in traces] == approx(cheapest)
    monkeypatch.setattr(lower_bound, "_MAX_EXACT_OPERANDS", 0)
    bounds = np.array([certificate_lower_bound(trace) for trace in traces])
    assert (bounds <= cheapest + 1e-9).all()
    assert bounds.sum() > 0.85 * cheapest.sum()


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_every_method_is_priced_rightly_and_respects_the_lower_bound(method):
    for trace in (*map(brute.awkward, range(20)), *scorecards(12)):
        distribution = Distribution(trace)
        with suppress(InputError):
            _, solution = solve(distribution, method)
            plan = solution.tree or solution.order
            assert sorted(plan.order) == list(trace.problem.checks)
            assert distribution.mean_cost(plan) == (approx(brute.mean_cost(trace, plan)), True)
            assert certificate_lower_bound(trace) <= brute.mean_cost(trace, plan) + 1e-9
            if trace.rule.formula.guards or trace.rule.costs.shared:
                assert "Theorem" not in (solution.guarantee or "")


def test_following_an_oracle_prices_as_listing_does():
    for seed in range(60):
        rule, rng = brute.awkward(seed, checks=7).rule, random.Random(seed)
        oracle = Independent([rng.choice((0, 0.2, 0.5, 0.7, 1)) for _ in rule.formula.checks])
        problem = list_items(rule, oracle).problem
        order = Order(arrange(rule.formula, reversed(problem.checks)))
        for plan in (order, written(rule.formula), solve_tree(problem, order)):
            assert expected_cost(rule, oracle, plan) == approx(problem.cost(plan))


def test_bounds_hold_whatever_blanks_hide():
    for seed in range(120):
        whole = brute.awkward(seed)
        hidden = np.random.default_rng(seed).random(whole.table.shape) < 0.3
        log = Trace(whole.rule, np.where(hidden, np.uint8(UNASKED), whole.table))
        order = Order(arrange(whole.rule.formula, reversed(whole.problem.checks)))
        cost, (low, high) = brute.mean_cost(whole, order), cost_range(log, order)
        assert low - 1e-9 <= cost <= high + 1e-9
        assert certificate_lower_bound(log) <= cost + 1e-9
        assert cost_range(whole, order) == approx((cost, cost))


@pytest.mark.parametrize("outcomes", [(0, 2), (0, 1, 2, 3, 4)])
@pytest.mark.parametrize("shape", [(1, 1), (13, 3), (1100, 1030)])
def test_packing_in_blocks_matches_packing_columns(shape, outcomes):
    table = np.random.default_rng(0).choice(np.array(outcomes, np.uint8), shape)
    sample = Sample.of(table)
    assert [sample.false, sample.unknown, sample.true] == [bitsets(table.T == k) for k in range(3)]
