"""Scorecards from end to end: planned, learned, saved, under a budget and with features."""

import pickle
import random
from operator import itemgetter

import numpy as np
import pytest
from pytest import approx

import askless
from askless import InputError, Rule
from tests.budget.streams import exceeds
from tests.planning import brute


class Card:
    """A random scorecard over independent checks. An item is a list of outcomes."""

    def __init__(self, seed, size):
        rng, self.random = random.Random(seed), np.random.default_rng(seed)
        self.weights = [rng.randint(1, 9) * rng.choice((1, 1, -1)) for _ in range(size)]
        self.costs = [rng.uniform(1, 10) for _ in range(size)]
        self.rates = {f"c{at}": rng.uniform(0.1, 0.9) for at in range(size)}
        self.k = round(np.dot(self.weights, [*self.rates.values()]))
        checks = [
            askless.check(itemgetter(at), name=f"c{at}", cost=cost)
            for at, cost in enumerate(self.costs)
        ]
        self.expression = askless.at_least(self.k / 10, checks, weights=np.divide(self.weights, 10))

    def items(self, count):
        return (self.random.random((count, len(self.rates))) < [*self.rates.values()]).tolist()

    def answers(self, items):
        return (np.dot(items, self.weights) >= self.k).tolist()

    def plan(self, **options):
        return askless.plan(self.expression, probabilities=self.rates, **options)

    def spent(self, rule, items):
        before = rule.report().spent
        assert list(rule.map(items)) == self.answers(items)
        return rule.report().spent - before


@pytest.mark.parametrize("seed", range(4))
def test_the_plan_matches_brute_force(seed):
    card = Card(seed, 6)
    trace = brute.product_of(str(card.expression), card.costs, [*card.rates.values()])
    plan = card.plan()
    assert (plan.tree_cost or plan.expected_cost) == approx(brute.best_tree_cost(trace))


@pytest.mark.parametrize("method", ["ratio", "greedy", "read-once", "k-of-n", "interleave"])
def test_a_method_that_cannot_weigh_refuses_and_names_one_that_can(method):
    with pytest.raises(InputError, match=f'"{method}" takes .*Use "search"'):
        Card(0, 5).plan(method=method)


def test_equal_weights_are_planned_as_a_vote():
    names = dict.fromkeys("abc", 0.5)
    text = "at_least(0.2, 0.5 * a, 0.5 * b, -0.5 * c)"
    assert askless.plan(text, costs=names, probabilities=names).method == "k-of-n"


def test_adaptive_beats_every_order_and_keeps_that_when_it_is_copied(tmp_path):
    card = Card(1, 10)
    plan, items = card.plan(), card.items(600)
    plan.save(tmp_path / "plan.json")
    best = card.spent(
        Rule(card.expression, strategy=askless.Plan.load(tmp_path / "plan.json")), items
    )
    assert best / len(items) == approx(plan.tree_cost, rel=0.04)

    rule = Rule(card.expression, seed=0)
    card.spent(rule, card.items(1500))
    rule.save(tmp_path / "state.json")
    loaded = Rule(card.expression).load(tmp_path / "state.json")
    for each in (pickle.loads(pickle.dumps(rule)), loaded, rule):
        assert card.spent(each, items) / best < plan.expected_cost / plan.tree_cost - 0.01


def test_a_wide_scorecard_is_ordered_by_its_weights_too():
    card = Card(0, 100)
    items = card.items(60)
    adaptive, cheapest = (
        card.spent(Rule(card.expression, strategy=name), items) for name in ("adaptive", "cheapest")
    )
    assert adaptive < 0.95 * cheapest


@pytest.mark.parametrize("features", [None, lambda item: dict(enumerate(item))])
def test_a_budget_holds_and_saves(features):
    card = Card(2, 6)
    items = card.items(1500)
    rule = Rule(card.expression, max_error=0.1, features=features, seed=0)
    assert not exceeds(np.not_equal(list(rule.map(items)), card.answers(items)), 0.1)
    assert rule.report().spent < 0.95 * card.plan().tree_cost * len(items)
