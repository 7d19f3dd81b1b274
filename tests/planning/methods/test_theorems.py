"""Section 2 of "Learning with Attribute Costs": worked examples, bounds and counterexamples."""

import math
import random
from itertools import permutations, product

import numpy as np
import pytest
from pytest import approx

import askless
from askless.logic.outcomes import TRUE, members
from askless.planning.methods.best_order import solve_order
from askless.planning.methods.depth_first import depth_first
from askless.planning.methods.greedy import greedy
from askless.planning.methods.greedy_prime import factor, order_by_estimates
from askless.planning.methods.interleave import interleave, normal_forms
from askless.planning.methods.ratio import sort_by_ratio
from askless.planning.methods.read_once import gather_terms, solve_terms, sort_terms
from askless.planning.methods.shapes import clause_literals, read_once_terms
from askless.planning.plans import Order
from tests.planning import brute

CLAUSES = ["a or b or not c or d or e", "a and not b and c and d and e"]
READ_ONCE = ["a and b or c and not d or e", "(a or b or c) and (not d or e)"]


def cost(trace, order):
    return trace.problem.cost(Order(tuple(order)))


def least(trace):
    return min(cost(trace, order) for order in permutations(trace.problem.checks))


def test_ratio_example():
    costs, rates = {"a": 1, "b": 4, "c": 3}, {"a": 0.1, "b": 0.8, "c": 0.5}
    plan = askless.plan("a or b or c", costs=costs, probabilities=rates)
    assert (plan.method, plan.order, plan.expected_cost) == ("ratio", list("bca"), approx(4.7))


@pytest.mark.parametrize("text", CLAUSES)
def test_ratio_order_is_best(text):
    for seed in range(10):
        trace, rates = brute.independent(text, 5, seed)
        order = sort_by_ratio(clause_literals(trace.rule.formula), trace.rule.costs, rates)
        assert cost(trace, order) == approx(brute.best_tree_cost(trace))


def test_greedy_can_miss_the_best_order():
    rows = ["100", "101", "010", "011"]
    trace = brute.trace_of("a or b or c", [1, 1, 1], rows, [0.2, 0.3, 0.2, 0.3])
    assert cost(trace, greedy(trace.problem)) == approx(1.6)
    assert trace.problem.cost(solve_order(trace.problem)) == approx(1.5)


@pytest.mark.parametrize("text", CLAUSES)
def test_greedy_is_within_four(text):
    for seed in range(15):
        trace = brute.correlated(text, 5, seed)
        assert cost(trace, greedy(trace.problem)) <= 4 * least(trace)


@pytest.mark.parametrize(("m", "r", "times"), [(5, 2, 1.7967), (100, 1.1, 3.4191)])
def test_greedy_on_the_hard_family(m, r, times):
    d = [r ** (-2 * i) for i in range(m)] + [0]
    i, j = np.tril_indices(m)
    weights = float(r) ** j * -np.diff(d)[i]
    costs = [r**column for column in range(m)]
    costs += [0.999 * weights[i == row].sum() / d[row] for row in range(m)]
    rows = np.hstack([np.eye(m)[j], np.eye(m)[i]]).tolist()
    trace = brute.trace_of(" or ".join(f"x{k}" for k in range(2 * m)), costs, rows, weights)
    order = greedy(trace.problem)
    assert order[:m] == list(range(m, 2 * m))
    assert cost(trace, order) / cost(trace, range(2 * m)) == approx(times, abs=1e-4)


@pytest.mark.parametrize(("epsilon", "gamma"), [(0, 0), (0.2, 0.1)])
def test_greedy_prime_on_valid_estimates(epsilon, gamma):
    for seed in range(15):
        trace, rng = brute.correlated("a or b or c or d or e", 5, seed), random.Random(seed)

        def estimate(check, given, trace=trace, rng=rng):
            reach = trace.weights * (trace.table[:, list(members(given.asked))] != TRUE).all(axis=1)
            true = reach[trace.table[:, check] == TRUE].sum() / (reach.sum() or 1)
            off = true * (1 + rng.choice((-epsilon, epsilon)))
            return 0.0 if true <= gamma / 5 else min(off, 1.0)

        order = order_by_estimates(clause_literals(trace.rule.formula), trace.rule.costs, estimate)
        assert cost(trace, order) <= factor(epsilon, gamma) * least(trace)
        if not epsilon:
            assert cost(trace, order) == approx(cost(trace, greedy(trace.problem)))


@pytest.mark.parametrize("text", READ_ONCE)
def test_gathering_terms_never_costs_more(text):
    trace = brute.product_of(text, [1, 2, 4, 8, 16], [0.5] * 5)
    terms = read_once_terms(trace.rule.formula)
    for order in list(permutations(range(5)))[::3]:
        gathered = Order(tuple(gather_terms(order, terms)))
        assert (brute.item_costs(trace, gathered) <= brute.item_costs(trace, Order(order))).all()


def test_gathering_at_the_first_check_can_cost_more():
    trace = brute.trace_of("a and b or c", [1, 1, 1], ["101"])
    assert (cost(trace, [0, 2, 1]), cost(trace, [0, 1, 2])) == (2, 3)


def test_read_once_example():
    costs, rates = {"a": 1, "b": 2, "c": 4}, {"a": 0.9, "b": 0.5, "c": 0.5}
    plan = askless.plan("a and b or c", costs=costs, probabilities=rates)
    assert (plan.method, plan.order, plan.expected_cost) == ("read-once", list("bac"), approx(4.7))


@pytest.mark.parametrize("text", READ_ONCE + CLAUSES)
def test_sorting_terms_is_best(text):
    for seed in range(6):
        trace, rates = brute.independent(text, 5, seed)
        order = sort_terms(read_once_terms(trace.rule.formula), trace.rule.costs, rates)
        assert cost(trace, order) == approx(brute.best_tree_cost(trace))


@pytest.mark.parametrize("text", READ_ONCE)
def test_solving_terms_is_best(text):
    for seed in range(15):
        trace = brute.correlated(text, 5, seed)
        order = solve_terms(trace.problem, read_once_terms(trace.rule.formula))
        assert cost(trace, order) == approx(least(trace))


def test_two_level_greedy_is_not_within_four():
    k, m = 10, 100
    text = "a or d or " + " or ".join(f"g{i} and b{i}" for i in range(m))
    rows = [[1, 0] + [1, 0] * m] + [[0, 1] + [j // 2 == i for j in range(2 * m)] for i in range(m)]
    trace = brute.trace_of(text, [1, k - 1] + [0, 1] * m, rows, [k] + [1] * m)
    assert cost(trace, depth_first(trace.problem)) == approx(100 / 11)
    assert cost(trace, [0, *range(2, 2 * m + 2), 1]) == approx(21 / 11)


def test_a_tree_beats_every_order_under_correlation():
    log = {"a": [0, 1], "b": [0, 0], "c": [1, 0], "d": [0, 1]}
    costs = {"a": 1, "b": 1, "c": 10, "d": 10}
    plan = askless.plan("a and b or c or d", costs=costs, log=log, method="best-tree")
    assert (plan.tree_cost, plan.expected_cost) == (11, 15)


def test_interleaving_on_majority():
    given = {"costs": dict.fromkeys("abc", 1), "probabilities": dict.fromkeys("abc", 0.5)}
    plan = askless.plan("at_least(2, a, b, c)", **given, method="interleave")
    assert (plan.tree_cost, plan.lower_bound) == (2.5, 2)
    assert "Theorem 2.7" in plan.guarantee


def test_interleaving_is_within_its_bound():
    for seed in range(12):
        rng = random.Random(seed)
        terms = [rng.sample(["a", "b", "not c", "d", "e"], rng.randint(2, 3)) for _ in range(4)]
        text, size = " or ".join(map(" and ".join, terms)), len(set().union(*terms))
        trace = brute.product_of(text, [1] * size, [0.5] * size)
        formula = trace.rule.formula
        forms = normal_forms(formula)
        for true in map(sum, product(*((0, 1 << check) for check in range(size)))):
            held = true ^ forms.negated
            assert any(not t & ~held for t in forms.terms) == all(c & held for c in forms.clauses)
        tree = interleave(formula, forms, trace.rule.costs, Order(tuple(range(size))))
        times = 4 * (1 + math.log(max(len(forms.terms), len(forms.clauses))))
        assert brute.mean_cost(trace, tree) <= times * brute.certificate_cost(trace)


def test_interleaving_heeds_unequal_costs_and_claims_nothing():
    given = {"costs": {"a": 100, "b": 1, "c": 1}, "probabilities": dict.fromkeys("abc", 0.5)}
    plan = askless.plan("at_least(2, a, b, c)", **given, method="interleave")
    assert (plan.tree_cost, plan.guarantee) == (52, None)
