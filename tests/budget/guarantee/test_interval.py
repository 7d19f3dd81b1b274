"""A count's interval, on draws whose true mean is known."""

import numpy as np
import pytest

from askless.budget.guarantee.interval import Draws, Interval

SIZE, WIDTH, RISK = 1000, 200, 0.2


def ends(draw, rate, variance):
    """It looks after every five draws, and stops as soon as it can."""
    interval = Interval(SIZE, WIDTH, RISK)
    for _ in range(40):
        values = SIZE * (draw.random(5) < rate)
        interval.bet(Draws(values, values, 0, SIZE, variance * SIZE**2), 0, np.inf)
        if interval.is_narrow:
            break
    return interval.ends


@pytest.mark.parametrize(
    ("rate", "variance", "least_missed"), [(0.3, 0.22, 0.1), (0.3, 0.05, 0), (0.05, 0.2, 0)]
)
def test_it_misses_at_most_at_its_risk_even_with_a_wrong_forecast(rate, variance, least_missed):
    draw = np.random.default_rng(0)
    lows, highs = np.array([ends(draw, rate, variance) for _ in range(150)]).T
    assert np.median(highs - lows) <= WIDTH or variance < rate * (1 - rate)
    assert least_missed <= np.mean((lows > rate * SIZE) | (highs < rate * SIZE)) <= 1.25 * RISK


def test_draws_that_failed_rule_nothing_out():
    interval = Interval(SIZE, WIDTH, RISK)
    interval.bet(Draws(np.zeros(500), np.full(500, SIZE), 0, SIZE, SIZE**2 / 4), 0, 500)
    assert interval.ends == (0, SIZE)
