import random
from itertools import combinations, product

import pytest

import askless


def columns(prices):
    return [
        askless.check(lambda row, at=at: row[at], name=f"x{at}", cost=price)
        for at, price in enumerate(prices)
    ]


def cheapest_certificate(function, prices, row):
    """The least price of some checks whose outcomes leave the function one value."""
    checks = range(len(row))
    opposite = [x for x in product((0, 1), repeat=len(row)) if function(x) != function(row)]
    return min(
        sum(prices[check] for check in shown)
        for size in range(len(row) + 1)
        for shown in combinations(checks, size)
        if all(any(other[check] != row[check] for check in shown) for other in opposite)
    )


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("x0 or x1 or not x2 or x3 or x4", lambda x: x[0] | x[1] | 1 - x[2] | x[3] | x[4]),
        ("x0 and x1 or x2 and (x3 or x4)", lambda x: x[0] & x[1] | x[2] & (x[3] | x[4])),
        ("at_least(3, x0, x1, x2, x3, x4)", lambda x: sum(x) >= 3),
        ("x0 and x1 or x0 and x2 or x3 and x4", lambda x: x[0] & (x[1] | x[2]) | x[3] & x[4]),
    ],
)
def test_no_item_costs_over_n_times_its_cheapest_certificate(text, function):
    rng = random.Random(0)
    for _ in range(5):
        prices = [rng.choice((0, 1, 1, 5, 1000)) for _ in range(5)]
        rule = askless.Rule(askless.parse(text, columns(prices)), strategy="cheapest")
        for row in product((0, 1), repeat=5):
            assert rule.decide(row).cost <= 5 * cheapest_certificate(function, prices, row)


def test_the_bound_is_tight_when_only_the_last_of_equal_checks_is_true():
    rule, row = askless.Rule(askless.any_of(columns([1] * 5)), strategy="cheapest"), (0, 0, 0, 0, 1)
    assert rule.decide(row).cost == 5 * cheapest_certificate(any, [1] * 5, row)
