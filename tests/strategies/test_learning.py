import pickle
import random
from collections import Counter
from itertools import cycle, islice, permutations

import pytest

import askless
from askless import GreedyLearning, NaiveLearning, Rule
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from tests.support import Failure, Scenario, expected

both = pytest.mark.parametrize("recipe", [NaiveLearning, GreedyLearning])


def columns(prices):
    return [
        askless.check(lambda row, at=at: row[at], name=f"x{at + 1}", cost=price)
        for at, price in enumerate(prices)
    ]


def alternating(count):
    return list(islice(cycle([(1, 0, 0), (0, 1, 0)]), count))


def prefix_of(rule):
    """The theorems speak of the prefix, which no report shows."""
    return rule._engine.policy.strategy.prefix


def run(rule, rows):
    """Each decision, with the prefix that was in force for it."""
    return [(prefix_of(rule), rule.decide(row)) for row in rows]


def cost_of(order, prices, row):
    settler = next((at for at, check in enumerate(order) if row[check]), len(order))
    return sum(prices[check] for check in order[: settler + 1])


def least_cost(prices, weights):
    """The best fixed order's total on weighted rows, by brute force."""
    return min(
        sum(weight * cost_of(order, prices, row) for row, weight in weights.items())
        for order in permutations(range(len(prices)))
    )


@pytest.mark.parametrize(
    ("recipe", "fixed_at", "outside", "dear_calls"),
    [(NaiveLearning, [100, 300], 200_300, 200), (GreedyLearning, [200, 400], 400, 0)],
)
@pytest.mark.parametrize("dual", [False, True])
def test_only_naive_learning_pays_for_a_dear_check_that_is_never_needed(
    recipe, fixed_at, outside, dear_calls, dual
):
    prices = {"x1": 1, "x2": 1, "x3": 1000}
    checks = columns(prices.values())
    expression = askless.all_of(~check for check in checks) if dual else askless.any_of(checks)
    rule = Rule(expression, strategy=recipe(samples=100, theta=5))
    steps = run(rule, alternating(1000))

    assert [at for at in range(1, 1000) if steps[at][0] != steps[at - 1][0]] == fixed_at
    assert outside == sum(
        prices[name]
        for prefix, decision in steps
        for name in decision.asked
        if list(prices).index(name) not in prefix
    )
    assert rule.report().checks["x3"].asked == dear_calls

    streamed = rule.replace()
    assert set(streamed.map(alternating(1000))) == {not dual}
    assert streamed.report().spent == rule.report().spent


@both
@pytest.mark.parametrize("seed", range(6))
def test_the_cost_bounds_of_theorems_4_1_and_4_2(recipe, seed):
    """With fewer samples than the proofs ask for, which only makes the bounds harder to meet."""
    rng, n, samples, items, epsilon, gamma = random.Random(seed), 4, 60, 1500, 0.2, 0.1
    prices = [10 ** rng.uniform(0, 3) for _ in range(n)]
    kinds = [[int(rng.random() < 0.4) for _ in range(n)] for _ in range(6)]
    kinds = [tuple(kind) for kind in kinds if any(kind)]
    rule = Rule(askless.any_of(columns(prices)), strategy=recipe(samples=samples, theta=3))

    in_prefix, outside, sampled = 0.0, 0.0, Counter()
    for prefix, decision in run(rule, rng.choices(kinds, k=items)):
        in_prefix += (paid := cost_of(prefix, prices, decision.item))
        outside += decision.cost - paid
        if len(prefix) < n and not any(decision.item[check] for check in prefix):
            sampled[decision.item] += 1

    factor = 4 * (1 + epsilon) ** 2 / ((1 - 2 * gamma) * (1 - epsilon))
    assert in_prefix <= items * factor * least_cost(prices, Counter(kinds)) / len(kinds)
    if recipe is NaiveLearning:
        assert sampled.total() <= n * samples
        assert outside <= n * samples * sum(prices)
    else:
        assert sampled.total() <= n**2 * samples
        assert outside <= n**2 * least_cost(prices, sampled)


@both
def test_the_papers_sizes_find_the_greedy_order(recipe):
    rng, prices = random.Random(0), (1, 4, 3)
    rows = [tuple(rng.random() < rate for rate in (0.1, 0.8, 0.5)) for _ in range(40_000)]
    strategy = recipe(epsilon=0.9, gamma=0.45, delta=0.5)
    rule = Rule(askless.any_of(columns(prices)), strategy=strategy)
    assert list(rule.map(rows)) == list(map(any, rows))
    assert prefix_of(rule) == (1, 2, 0)


@both
def test_estimates_are_conditional_on_the_prefix(recipe):
    rows = [(1, 1, 0)] * 3 + [(0, 0, 1)]
    rule = Rule(askless.any_of(columns([1, 1, 1])), strategy=recipe(samples=20))
    list(rule.map(rows * 100))
    assert prefix_of(rule) == (0, 2, 1)


@both
@pytest.mark.parametrize(("theta", "first"), [(2, 1), (3, 0)])
def test_fewer_than_theta_hits_count_as_none(recipe, theta, first):
    rule = Rule(askless.any_of(columns([1, 2])), strategy=recipe(samples=10, theta=theta))
    list(rule.map(([(0, 1)] * 2 + [(0, 0)] * 8) * 2))
    assert prefix_of(rule)[0] == first


@both
def test_a_free_check_is_placed_without_sampling(recipe):
    assert prefix_of(Rule(askless.any_of(columns([1, 0, 2])), strategy=recipe())) == (1,)


@both
def test_a_nested_rule_starts_with_the_check_that_spares_the_rest(recipe):
    a, b, c = columns([1, 1, 2])
    rule = Rule((a | b) & c, strategy=recipe(samples=10))
    list(rule.map([(0, 0, 0)] * 50))
    assert rule.report().order[0] == "x3"


def test_items_that_an_earlier_plan_decided_are_not_samples():
    costs = Costs([1, 1, 1], [0, 0, 0])
    learner = GreedyLearning(samples=10).start(Formula(askless.any_of(columns([1, 1, 1]))), costs)
    first_is_true, second_is_true = Outcomes(true=0b001), Outcomes(true=0b010)
    learner.observe({Outcomes(false=0b001, true=0b010): 25}, costs)  # overshoots the round
    assert learner.order == (1, 0, 2)
    learner.observe({first_is_true: 50, second_is_true: 9}, costs)
    assert (learner.prefix, learner.patience) == ((), 1)
    learner.observe({second_is_true: 1}, costs)
    assert learner.prefix == (1,)


@both
@pytest.mark.parametrize("stop", [50, 150, 250, 450])
def test_a_copy_carries_on_from_the_middle_of_a_round(recipe, stop, tmp_path):
    expression = askless.all_of(~check for check in columns([1, 1, 1000]))
    rule = Rule(expression, strategy=recipe(samples=100, theta=5))
    run(rule, alternating(stop))
    rule.save(tmp_path / "rule.json")
    copies = [pickle.loads(pickle.dumps(rule)), rule.replace().load(tmp_path / "rule.json")]

    def future(rule):
        return Counter(prefix for prefix, _ in run(rule, alternating(400)))

    # A copy lacks the last few items, which the original had not looked at yet.
    assert list(map(future, copies)) == [pytest.approx(future(rule), abs=stop / 16)] * 2


@both
def test_another_strategys_evidence_is_not_taken_for_samples(recipe):
    taught = Rule(askless.any_of(columns([1, 1, 1000])))
    list(taught.map(alternating(500)))
    assert prefix_of(taught.replace(strategy=recipe()).merge(taught)) == ()


@both
def test_answers_are_right_in_every_phase_on_any_rule(recipe):
    for seed in range(40):
        scenario = Scenario(seed, priced=0.8)
        rule = Rule(scenario.expression, strategy=recipe(samples=2), on_error="unknown")
        for item in scenario.items(40):
            right = expected(scenario.expression, item)
            assert rule.decide(item).value is (None if isinstance(right, Failure) else right)
            guards = [c.when for c in scenario.checks if c.name in item.called]
            assert all(guard is None or expected(guard, item) is True for guard in guards)
