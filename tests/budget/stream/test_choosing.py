"""Shortcuts outlast bursts and free results, and go to the proposer that saves most."""

import numpy as np
import pytest

import askless
from askless import Rule
from tests.budget.streams import DEAR, cheap_and_dear, exceeds, items_of, stream
from tests.stand_ins.judged import judged, mistakes, records


def test_bursts_do_not_erase_shortcuts():
    items = items_of(np.repeat(np.random.default_rng(0).random(600) > 0.015, 25))
    rule = Rule(cheap_and_dear(), max_error=0.03, seed=0)
    assert not exceeds(mistakes(rule.map(items), items, all), 0.03)
    assert rule.report().spent < sum(1 + DEAR * cheap for cheap, _ in items) / 4


@pytest.mark.parametrize("known", [{"cheap": True}, {"usual": True}])
def test_a_free_result_costs_no_more(known):
    def cost(known):
        usual = askless.check(lambda item: True, name="usual", cost=30)
        rule = Rule(cheap_and_dear() & usual, max_error=0.05, seed=0)
        list(rule.map(items_of(stream("shuffled", 0, 2000, rejected=0.005))))
        return sum(rule.decide((True, True), known).cost for _ in range(300))

    assert cost(known) <= cost(None) < 300 * DEAR / 3


def test_a_free_result_leaves_the_stand_in_at_work():
    def cost(known):
        usual = askless.check(lambda record: True, name="usual", cost=0.5)
        rule = judged(check=usual & askless.check(lambda r: r["label"], name="judge", cost=1))
        list(rule.map(records(600)))
        return sum(rule.decide(record, known).cost for record in records(300, seed=1))

    assert cost({"usual": True}) <= cost(None) < 150


def test_an_early_stop_gets_the_budget_where_features_are_dear_and_add_nothing():
    noise = askless.resource(lambda record: record["noise"], name="noise", cost=0.3)
    rule = judged(noise, min_precision=0.9, max_error=None)
    list(rule.map(records(2000, positives=0.995)))
    report = rule.report()
    assert report.budget.shortcuts_by_kind["early stop"] > 0.9 * report.budget.shortcuts > 1000
    assert report.resources["noise"].fetched < 600
