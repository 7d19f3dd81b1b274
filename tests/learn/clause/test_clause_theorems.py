"""§5 by seeded simulation. The methods run on bare rows here, which is far quicker than live."""

import math
from itertools import permutations, product
from random import Random

import pytest

from askless.api.clauses import Attempt
from askless.learn.clause.paper import OnApprox, Online
from askless.learn.clause.robust import Robust
from askless.planning.costs import Costs


def priced(prices):
    return Costs(prices, [0] * len(prices))


def independent(probabilities, rng):
    while True:
        yield [rng.random() < p for p in probabilities]


def weighted(table, rng):
    while True:
        yield [bit == "1" for bit in rng.choices(list(table), list(table.values()))[0]]


def attempt(clause, row):
    at = next((at for at, check in enumerate(clause) if row[check]), len(clause))
    return Attempt(clause, frozenset(clause[:at]), clause[at] if at < len(clause) else None)


def play(method, costs, rows, target, items, noise=0.0, rng=None):
    """Returns whether each prediction differed from the target."""
    wrong = []
    for _, row in zip(range(items), rows, strict=False):
        tried, truth = attempt(method.propose(costs), row), any(row[i] for i in target)
        wrong.append((tried.trigger is not None) != truth)
        method.learn(tried, truth != (noise > 0 and rng.random() < noise), costs)
    return wrong


def cost_of(order, probabilities, prices):
    reached = (math.prod(1 - probabilities[i] for i in order[:at]) for at in range(len(order)))
    return sum(prices[i] * chance for i, chance in zip(order, reached, strict=True))


def instance(n, rng):
    """Probabilities, costs, a target of three, its rate, and its optimum by brute force."""
    probabilities = [rng.uniform(0.1, 0.5) for _ in range(n)]
    prices = [rng.uniform(1, 10) for _ in range(n)]
    target = set(rng.sample(range(n), 3))
    rate = 1 - math.prod(1 - probabilities[i] for i in target)
    optimum = min(cost_of(order, probabilities, prices) for order in permutations(target))
    return probabilities, priced(prices), target, rate, optimum


def test_online_on_the_worked_example():
    half, costs, rng = [0.5] * 3, priced([1, 2, 3]), Random(0)
    assert Online(half, 0.75, rng).hypothesis(costs) == ((0, 1), 1)
    assert Online(half, 0.6, rng).hypothesis(costs) == ((0, 1), pytest.approx(0.4))
    assert Online(half, 0, rng).clause(costs) == ()
    assert Online([0.5, 0, 0.5], 1, rng).hypothesis(costs) == ((0, 2), 1)
    rows = independent(half, rng)
    runs = [sum(play(Online(half, 0.75, rng), costs, rows, {0, 2}, 60)) for _ in range(500)]
    assert sum(runs) / len(runs) == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("n", [5, 10, 20])
def test_online_is_balanced_cheap_and_makes_few_mistakes(n):
    rng, mistakes = Random(n), []
    for _ in range(30):
        probabilities, costs, target, rate, optimum = instance(n, rng)
        method, rows, survivors = (
            Online(probabilities, rate, rng),
            independent(probabilities, rng),
            0,
        )
        mistakes.append(0)
        for _ in range(600):
            if survivors != (survivors := len(method.survivors)):
                clause, chance = method.hypothesis(costs)
                mix = [(clause, chance), (clause[:-1], 1 - chance)]
                false = sum(w * math.prod(1 - probabilities[i] for i in c) for c, w in mix)
                cost = sum(w * cost_of(c, probabilities, costs.prices) for c, w in mix)
                assert 1 - false == pytest.approx(rate)
                assert cost <= optimum + 1e-9
            mistakes[-1] += sum(play(method, costs, rows, target, 1))
        assert target <= method.survivors
    assert sum(mistakes) / len(mistakes) <= 2 * (n - 3) + 1  # the 1 is for sampling error


@pytest.mark.parametrize(("rate", "error"), [(0.7, 0.05), (0.8, 0)])
def test_online_needs_its_rate_rounded_up(rate, error):
    half, rng = [0.5] * 3, Random(0)
    method = Online(half, rate, rng)
    wrong = play(method, priced([1, 2, 3]), independent(half, rng), {0, 2}, 4000)
    assert sum(wrong[1000:]) / 3000 == pytest.approx(error, abs=0.012)


def test_online_loses_the_target_to_noise():
    rng = Random(0)
    probabilities, costs, target, rate, _ = instance(10, rng)
    method = Online(probabilities, rate, rng)
    play(method, costs, independent(probabilities, rng), target, 5000, 0.01, rng)
    assert not target & method.survivors


@pytest.mark.parametrize(("rate", "error"), [(0.75, 0.25), (1, 0)])
def test_online_is_fooled_by_a_copied_check(rate, error):
    rng = Random(0)
    rows = weighted({a + a + c: 1 for a, c in product("01", repeat=2)}, rng)
    wrong = play(Online([0.5] * 3, rate, rng), priced([1, 2, 3]), rows, {0, 2}, 2000)
    assert sum(wrong) / 2000 == pytest.approx(error, abs=0.03)


def test_on_approx_waits_for_the_corrected_number_of_misses():
    def patience(tolerance):
        return OnApprox([0.5] * 10, tolerance, 0.05, None).patience

    assert patience(0.25) == 82_141
    assert patience(0.125) / patience(0.25) == pytest.approx(4, abs=1e-3)


def test_on_approx_keeps_its_bounds_at_full_patience():
    rng, n, tolerance = Random(0), 4, 0.25
    probabilities, costs, target, _, optimum = instance(n, rng)
    method = OnApprox(probabilities, tolerance, 0.05, None)
    rows = list(product([False, True], repeat=n))
    weights = [
        math.prod(p if bit else 1 - p for bit, p in zip(row, probabilities, strict=True))
        for row in rows
    ]
    mistakes = 0
    while set(clause := method.clause(costs)) != target:
        assert cost_of(clause, probabilities, costs.prices) <= (1 + tolerance) * optimum
        assert method.phase <= 2 * n
        phase = method.phase
        lessons = [(attempt(clause, row), any(row[i] for i in target)) for row in rows]
        for tried, truth in rng.choices(lessons, weights, k=50_000):
            mistakes += (tried.trigger is not None) != truth
            method.learn(tried, truth, costs)
            if method.phase != phase:
                break
    assert mistakes <= n * method.patience + n


def test_on_approx_stalls_and_says_so_under_correlation():
    rng = Random(0)
    rows = weighted({"00": 0.4, "11": 0.4, "10": 0.1, "01": 0.1}, rng)
    with pytest.warns(RuntimeWarning, match="No check is rare enough"):
        wrong = play(OnApprox([0.5, 0.5], 0.25, 0.05, 200), priced([1, 1]), rows, {0, 1}, 6000)
    assert sum(wrong[1000:]) / 5000 == pytest.approx(0.1, abs=0.02)


def test_on_approx_does_not_count_late_answers_about_an_earlier_clause():
    method, costs = OnApprox([0.5, 0.5], 0.25, 0.05, 2), priced([1, 2])
    for _ in range(10):
        method.learn(attempt((), [True, True]), True, costs)
    assert (method.clause(costs), method.phase) == ((0,), 2)


def test_robust_recovers_three_of_twenty_under_noise():
    rng, recovered = Random(0), 0
    for _ in range(20):
        probabilities, costs, target, _, _ = instance(20, rng)
        method = Robust(20, 0.1, 0.05, rng)
        play(method, costs, independent(probabilities, rng), target, 3000, 0.05, rng)
        recovered += set(method.clause(costs)) == target
    assert recovered >= 19


def test_robust_rarely_eliminates_a_good_check_at_its_noise_ceiling():
    rng, costs, lost = Random(0), priced([1]), 0
    for _ in range(100):
        method = Robust(1, 0.1, 0.05, rng)
        play(method, costs, independent([0.9], rng), {0}, 300, 0.1, rng)
        lost += not method.survivors
    assert lost <= 5


@pytest.mark.parametrize(
    ("table", "target"),
    [
        ({"00": 4, "11": 4, "10": 1, "01": 1}, {0, 1}),  # stalls ON_APPROX
        ({"000": 1, "110": 1, "001": 1, "111": 1}, {0, 2}),  # a copy, which fools ONLINE
        ({"00": 5, "11": 3.5, "10": 1.5}, {1}),  # the cheap check is too broad
        ({"00": 5, "11": 3, "01": 2}, {1}),  # the cheap check is too narrow
        ({"00": 5, "10": 1, "01": 1}, set()),
    ],
)
def test_robust_survives_correlation_with_noise(table, target):
    rng, size = Random(0), len(next(iter(table)))
    method, costs = Robust(size, 0.1, 0.05, rng), priced([1, 2, 3][:size])
    play(method, costs, weighted(table, rng), target, 8000, 0.05, rng)
    assert set(method.clause(costs)) == target
