"""Counting and following an order on bitsets, against the same done row by row."""

import random
import sys

import pytest

import askless
from askless.planning.plans import Order, arrange
from askless.planning.ranges import GrowingRanges
from askless.planning.tally import at_least
from tests.planning.brute import awkward, mean_cost, trace_of


@pytest.mark.parametrize("heaviest", [1, 9, 10**30])
@pytest.mark.parametrize("size", [0, 1, 2, 5, 8, 9, 33])
def test_at_least_counts_each_row(size, heaviest):
    rng = random.Random(size)
    sets, rows = [rng.getrandbits(200) for _ in range(size)], rng.getrandbits(200)
    weights = [rng.randint(1, heaviest) for _ in sets]
    pairs = list(zip(sets, weights, strict=True))
    counts = [sum(weight for each, weight in pairs if each >> row & 1) for row in range(200)]
    for count in {*range(size + 2), *counts[:9], counts[0] + 1, sum(weights)}:
        enough = sum((counts[row] >= count) << row for row in range(200))
        assert at_least(count, sets, weights, rows) == enough & rows


@pytest.mark.parametrize("seed", range(140))
def test_growing_ranges_ask_the_rows_that_an_item_by_item_walk_asks(seed):
    problem = awkward(seed, checks=7, scorecards=seed >= 100).problem
    order = arrange(
        problem.formula, random.Random(seed).sample(problem.checks, len(problem.checks))
    )
    ranges = GrowingRanges(problem.formula, problem.sample)
    walked = problem._follow(Order(order))
    assert [ranges.ask(check) for check in order] == [walked[check] for check in order]


def test_the_price_of_a_wide_vote():
    rng, names = random.Random(0), ", ".join(f"c{n}" for n in range(80))
    rows = [[rng.random() < 0.4 for _ in range(80)] for _ in range(20)]
    trace = trace_of(f"at_least(30, {names})", [rng.randint(1, 9) for _ in range(80)], rows)
    plan = Order(tuple(rng.sample(range(80), 80)))
    assert trace.problem.cost(plan) == pytest.approx(mean_cost(trace, plan))


def lines_run_for_a_vote(size):
    """A measure of work that does not depend on the machine."""
    checks = [askless.check(lambda n, at=at: at % n, name=f"c{at}", cost=1) for at in range(size)]
    rule, lines = askless.Rule(askless.at_least(size // 2, checks)), 0

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        assert list(rule.map([2, 1, 3])) == [True, False, True]
    finally:
        sys.settrace(earlier)
    return lines


def test_the_work_for_a_vote_grows_in_step_with_its_checks():
    assert lines_run_for_a_vote(320) < 5 * lines_run_for_a_vote(80)
