"""The frontier and err(m, τ), against their definitions."""

import json
from itertools import pairwise, product
from random import Random

import pytest

from askless.reports.tradeoff import Measurement, Tradeoff

SIZES, TIMES = [10, 20, 40, 80], [0.1, 1, 10, 100]


def measured(seed):
    rng = Random(seed)
    points = [
        Measurement(learner=name, rows=rows, error=rng.random(), seconds=100 ** rng.uniform(-1, 1))
        for name, rows in product("abcd", SIZES)
    ]
    points.append(Measurement(learner="e", rows=10, note="ValueError: no"))
    return Tradeoff(points=points, repeats=1, test_rows=9, time_limit=100, price_per_second=1)


@pytest.mark.parametrize("seed", range(10))
def test_the_error_never_rises_with_rows_or_time(seed):
    result = measured(seed)
    table = [[result.error(rows, seconds) for seconds in TIMES] for rows in SIZES]
    for line in [*table, *zip(*table, strict=True)]:
        assert all(a >= b for a, b in pairwise(line))
    assert table[-1][-1] == min(point.error for point in result.points[:-1])
    assert result.error(rows=9) == 1


@pytest.mark.parametrize("seed", range(10))
def test_the_frontier_and_the_cheapest_equal_brute_force(seed):
    result = measured(seed).at(0.5, price_per_label=0.05)
    good = [point for point in result.points[:-1] if point.error <= 0.5]
    for point in result.frontier:
        assert not any(each.rows <= point.rows and each.seconds < point.seconds for each in good)
    for point in good:
        assert any(
            each.rows <= point.rows and 0.75 * each.seconds <= point.seconds
            for each in result.frontier
        )
    assert result.cheapest == min(good, key=lambda point: 0.05 * point.rows + point.seconds)


def test_a_target_out_of_reach_is_said_plainly():
    result = measured(0).at(0, price_per_label=1)
    assert "Nothing reached 0.0%" in repr(result)
    assert "e failed on 10 rows: ValueError: no" in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["cheapest"] is None
    assert len(result.figure().axes) == 2
