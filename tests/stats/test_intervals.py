"""The bounds, against every sample of a small population."""

from itertools import product
from math import comb

import numpy as np
import pytest

from askless.stats.intervals import Stratum, most_hits, p_value, score

RISK = 0.1


def chance(size, drawn, count, hits):
    return comb(count, hits) * comb(size - count, drawn - hits) / comb(size, drawn)


@pytest.mark.parametrize("shapes", [[(40, 12)], [(30, 6), (12, 7)], [(20, 5), (9, 0)]], ids=str)
def test_neither_bound_fails_more_often_than_its_risk(shapes):
    samples = list(product(*(range(drawn + 1) for _, drawn in shapes)))
    strata = [
        [Stratum(*shape, n) for shape, n in zip(shapes, hits, strict=True)] for hits in samples
    ]
    size = sum(size for size, _ in shapes)

    def most(strata):
        return most_hits([p_value(strata)], [1.0], size, RISK)

    bounds = [(size - most([e.reversed() for e in each]), most(each)) for each in strata]
    failing = []
    for counts in product(*(range(size + 1) for size, _ in shapes)):
        too_high = too_low = 0.0
        for hits, (low, high) in zip(samples, bounds, strict=True):
            likelihood = 1.0
            for shape, count, seen in zip(shapes, counts, hits, strict=True):
                likelihood *= chance(*shape, count, seen)
            too_high += likelihood * (low > sum(counts))
            too_low += likelihood * (high < sum(counts))
        failing += [too_high, too_low]
    assert RISK / 2 < max(failing) <= RISK


def test_stages_whose_size_follows_the_data_still_fail_at_their_risk():
    draw, failed = np.random.default_rng(0), 0
    for _ in range(1000):
        first = draw.hypergeometric(200, 800, 40)
        drawn = 400 if first > 8 else 10
        second = draw.hypergeometric(200 - first, 760 + first, drawn)
        later = p_value([Stratum(960, drawn, second)], draw.random())
        tests = p_value([Stratum(1000, 40, first)], draw.random()), lambda n: later(n - first)  # noqa: B023
        failed += score(tests, [0.8, 0.6], 200) >= 1.2816
    assert failed == pytest.approx(1000 * RISK, abs=25)
