"""Declared prices, charges and measured time, in one unit."""

import itertools

import pytest

from askless import InputError, Rule, charge, check
from askless.runtime.calls import invoke as billing


def test_several_charges_add_up_and_replace_the_price_from_then_on_too():
    def tokens(number):
        if number >= 100:
            charge(2)
            charge(3)
        return True

    rule = Rule(check(tokens, cost=1), strategy="written")
    assert all(rule.map(range(200)))
    assert rule.report().spent == pytest.approx(100 * 1 + 100 * 5)


def test_a_rule_inside_a_check_keeps_its_charges_to_itself():
    inner = Rule(check(lambda number: number < 150 or charge(7), cost=1), strategy="written")
    outer = Rule(check(inner, name="inner", cost=2), strategy="written")
    assert sum(outer.map(range(200))) == 150
    assert (inner.report().spent, outer.report().spent) == pytest.approx((150 + 50 * 7, 400))


def test_a_bad_charge_is_the_checks_failure():
    with pytest.raises(InputError, match="A charge must be finite and not negative"):
        Rule(check(lambda item: charge(-1)))(None)


def test_time_is_converted_where_some_checks_have_prices(monkeypatch):
    monkeypatch.setattr(billing, "perf_counter", itertools.count(step=2).__next__)
    timed, priced = check(bool, name="timed"), check(bool, name="priced", cost=5)
    assert Rule(timed, price_per_second=0.25).decide(1).cost == 2
    assert Rule(priced, price_per_second=0.25).decide(1).cost == 5
    assert Rule(timed & priced, price_per_second=0.25).decide(1).cost == 5.5
