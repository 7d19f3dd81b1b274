"""The bounds, against every sample of a small population."""

from itertools import product
from math import comb

import pytest

from askless.stats.intervals import Stratum, fewest_hits, most_hits

RISK = 0.1


def chance(size, drawn, count, hits):
    return comb(count, hits) * comb(size - count, drawn - hits) / comb(size, drawn)


@pytest.mark.parametrize("shapes", [[(40, 12)], [(30, 6), (12, 7)], [(20, 5), (9, 0)]], ids=str)
def test_neither_bound_fails_more_often_than_its_risk(shapes):
    samples = list(product(*(range(drawn + 1) for _, drawn in shapes)))
    strata = [
        [Stratum(*shape, n) for shape, n in zip(shapes, hits, strict=True)] for hits in samples
    ]
    bounds = [(fewest_hits(each, RISK), most_hits(each, RISK)) for each in strata]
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
