"""A `cost` that depends on the item."""

import random

import pytest

import askless
from askless import InputError, Rule


def priced(name, **options):
    if "batch" in options:
        return askless.check(lambda items: [True] * len(items), name=name, cost=len, **options)
    return askless.check(
        lambda item: item[name], name=name, cost=lambda item: item[f"{name} costs"]
    )


def test_each_item_asks_first_what_is_cheaper_for_it():
    rng = random.Random(0)
    items = [
        {"a": rng.random() < 0.5, "b": rng.random() < 0.5, "a costs": cost, "b costs": 101 - cost}
        for cost in rng.choices([1, 100], k=300)
    ]
    rule = Rule(priced("a") & priced("b"))
    decisions = list(rule.decisions(items))
    for item, decision in zip(items, decisions, strict=True):
        assert decision.value == (item["a"] and item["b"])
        assert item[f"{decision.asked[0]} costs"] == 1
        assert decision.cost == sum(item[f"{name} costs"] for name in decision.asked)
    assert rule.report().spent == sum(decision.cost for decision in decisions)


@pytest.mark.filterwarnings("ignore::askless.SpendingCapWarning")
def test_the_cap_and_a_batchs_shares_go_by_each_items_price():
    rule = Rule(priced("model", batch=4), max_spend=10, on_cap="unknown")
    decisions = list(rule.decisions(["a", "abc", "ab", "far too long", "abcd", "a"]))
    assert [each.cost for each in decisions] == [1, 3, 2, 0, 4, 0]
    assert [each.value for each in decisions] == [True, True, True, None, True, None]


def test_a_bad_price_is_the_checks_failure_and_nothing_is_called():
    with pytest.raises(InputError, match='cost of "a" must be finite and not negative'):
        Rule(priced("a"))({"a costs": -1})
