"""The default strategy finds orders whose cost can be worked out by hand."""

import random
from operator import itemgetter

import pytest

import askless
from askless import Rule, all_of
from askless.runtime.calls import invoke as billing


def column(name, cost, needs=()):
    return askless.check(lambda row, *_: row[name], name=name, cost=cost, needs=needs)


def independent(count, seed=0, **rates):
    rng = random.Random(seed)
    return [{name: rng.random() < rate for name, rate in rates.items()} for _ in range(count)]


def spend(rule, rows):
    before = rule.report().spent
    list(rule.map(rows))
    return rule.report().spent - before


def as_written(expression, rows):
    return spend(Rule(expression, strategy="written"), rows)


def test_a_check_that_repeats_another_goes_last():
    rows = [row | {"twin": row["a"]} for row in independent(2000, a=0.4, other=0.6)]
    a, twin, other = column("a", 1), column("twin", 1.1), column("other", 1.5)
    rule = Rule(twin & a & other)
    assert spend(rule, rows) < 1.03 * as_written(a & other & twin, rows)
    assert rule.report().order == ["a", "other", "twin"]


def test_a_resource_is_priced_with_all_the_checks_that_it_unlocks():
    # Alone, each of the four costs 10.1 / 0.5 a rejection, and `apart` 7 / 0.5. Together, 10.9.
    shared = askless.resource(lambda row: None, name="shared", cost=10)
    four, apart = all_of(column(name, 0.1, [shared]) for name in "abcd"), column("apart", 7)
    rows = independent(2000, a=0.5, b=0.5, c=0.5, d=0.5, apart=0.5)
    rule = Rule(apart & four)
    assert spend(rule, rows) < 1.03 * as_written(four & apart, rows)
    assert rule.report().order[-1] == "apart"


def test_a_check_common_to_the_branches_of_a_nested_rule_goes_first():
    a, b, common = column("a", 5), column("b", 5), column("common", 6)
    rows = independent(2000, a=0.7, b=0.7, common=0.05)
    rule = Rule((a & common) | (b & common))
    assert spend(rule, rows) < 1.03 * as_written(common & (a | b), rows)
    assert rule.report().order[0] == "common"


def test_it_follows_a_stream_that_changes():
    a, b = column("a", 1), column("b", 1)
    before, after = independent(3000, a=0.1, b=0.9), independent(1500, a=0.9, b=0.1)
    rule = Rule(a & b)
    assert spend(rule, before) < 1.03 * as_written(a & b, before)
    assert spend(rule, after) < 1.06 * as_written(b & a, after)
    assert rule.report().order == ["b", "a"]


def test_it_notices_a_change_in_a_check_that_it_seldom_asks():
    a, b = column("a", 1), column("b", 1)
    rule = Rule(a & b)
    spend(rule, independent(2000, a=0.3, b=0.9))
    spend(rule, independent(2000, a=0.3, b=0.01))
    assert rule.report().order == ["b", "a"]


@pytest.mark.parametrize("strategy", ["adaptive", "cheapest"])
def test_measured_costs_set_the_order_despite_a_slow_first_call(strategy, monkeypatch):
    now, started = [0.0], set()
    monkeypatch.setattr(billing, "perf_counter", lambda: now[0])

    def timed(name, first, seconds):
        def function(row):
            now[0] += seconds if name in started else first
            started.add(name)
            return row[name]

        return askless.check(function, name=name)

    rule = Rule(timed("slow", 0.1, 0.1) & timed("quick", 5, 0.001), strategy=strategy)
    spend(rule, independent(600, slow=0.5, quick=0.5))
    report = rule.report()
    assert report.order == ["quick", "slow"]
    assert (report.unit, report.spent) == ("seconds", pytest.approx(now[0]))


def test_charges_overrule_a_declared_price():
    def metered(row):
        askless.charge(100)
        return row["metered"]

    rule = Rule(askless.check(metered, cost=0.01) & column("flat", 1))
    spend(rule, independent(300, metered=0.5, flat=0.5))
    assert rule.report().order == ["flat", "metered"]


def test_a_seeded_run_with_prices_is_reproducible():
    rates = dict(zip("abcde", (0.8, 0.78, 0.82, 0.8, 0.79), strict=True))
    expression = all_of(askless.check(itemgetter(name), name=name, cost=1) for name in rates)
    rows = independent(500, **rates)

    def asked(seed):
        return [decision.asked for decision in Rule(expression, seed=seed).decisions(rows)]

    assert asked(1) == asked(1) != asked(2)


def test_the_estimated_saving_is_near_the_real_one():
    expression = column("dear", 20) & (column("a", 1) | column("b", 2)) & column("sharp", 1)
    rows = independent(3000, dear=0.7, a=0.4, b=0.5, sharp=0.2)
    rule = Rule(expression)
    real = as_written(expression, rows) / spend(rule, rows)
    assert real > 3
    assert rule.report().estimated_saving == pytest.approx(real, rel=0.05)
