"""An order for each item: the answers stay exact, and it is used only where it pays."""

import random

import pytest

import askless
from askless import Rule
from askless.logic.reference import evaluate
from tests.support import Scenario, expected

TOPICS = "abcd"


def topics(size):
    draw = random.Random(0)
    return [{"topic": draw.choice(TOPICS), "noise": draw.random()} for _ in range(size)]


def about(topic, **options):
    return askless.check(lambda item, *_: item["topic"] == topic, name=topic, **options)


def cost_once_learned(expression, features, size=300):
    rule, items = Rule(expression, features=features, seed=0), topics(2 * size)
    decisions = list(rule.decisions(items))
    exact = [evaluate(expression, lambda check, item=item: check(item)) for item in items]
    assert [each.value for each in decisions] == exact
    return sum(each.cost for each in decisions[size:]) / size


@pytest.mark.parametrize("seed", range(8))
def test_answers_and_certificates_agree_with_the_reference_on_random_rules(seed):
    scenario = Scenario(seed, trouble=0.0, scorecards=seed % 3 == 2)
    items = scenario.items(120)

    def outcomes(item):
        return {check.name: bool(item.script[check.name]) for check in scenario.checks}

    for decision in Rule(scenario.expression, features=outcomes, seed=seed).decisions(items):
        item, because = decision.item, decision.because
        assert decision.exact
        assert decision.value == expected(scenario.expression, item)
        assert len(set(item.called)) == len(item.called)
        assert because.items() <= outcomes(item).items()
        for rest in (False, True) * (decision.value is not None):
            outcome = dict.fromkeys(outcomes(item), rest) | because
            assert evaluate(scenario.expression, lambda c, o=outcome: o[c.name]) == decision.value


def test_it_beats_every_fixed_order():
    assert cost_once_learned(askless.any_of(about(each, cost=1) for each in TOPICS), "topic") < 1.2


def test_it_orders_a_nested_rule():
    a, b, c, d = (about(each, cost=1) for each in TOPICS)
    nested = (a | b | c) & ~d
    assert cost_once_learned(nested, "topic") < 0.8 * cost_once_learned(nested, None)


def test_it_buys_only_the_shared_resource_that_the_item_needs():
    first, second = (askless.resource(len, name=name, cost=10) for name in ("first", "second"))
    needs = zip(TOPICS, [first, first, second, second], strict=True)
    expression = askless.any_of(about(each, cost=1, needs=[shared]) for each, shared in needs)
    assert cost_once_learned(expression, "topic") < 12.5  # A fixed order pays 17.5.


def test_useless_features_fall_back_to_the_fixed_order():
    expression = askless.any_of(about(each, cost=1 + at) for at, each in enumerate(TOPICS))
    assert cost_once_learned(expression, "noise") < 1.02 * cost_once_learned(expression, None)
