"""`count`, against the true count."""

from collections import Counter

import numpy as np
import pytest

import askless
from tests.stand_ins.judged import calls, judge, judged, label, records

ITEMS = records(3000)
RARE = [each | {"label": each["noise"] < 0.01} for each in ITEMS]
TRUE = sum(map(label, ITEMS))


@pytest.mark.parametrize(
    ("items", "features"),
    [(ITEMS, "score"), (ITEMS, "noise"), (RARE, "score"), (ITEMS[:100] * 30, None)],
    ids=["useful", "useless", "rare", "copies"],
)
@pytest.mark.parametrize("runs", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_the_interval_is_narrow_and_seldom_misses(items, features, runs):
    counts = [judged(features, seed=seed).count(items, within=0.03) for seed in range(runs)]
    assert all(each.high - each.low <= 180 for each in counts)
    assert all(each.low <= each.estimate <= each.high for each in counts)
    true = sum(map(label, items))
    assert sum(not each.low <= true <= each.high for each in counts) <= max(0.07 * runs, 1)


def test_a_stand_in_makes_it_cheaper_even_with_no_budget():
    rules = [judged(features, max_error=None) for features in ("score", None)]
    for rule in rules:
        rule.count(ITEMS, within=0.02)
    assert 0 < 2 * calls(rules[0]) < calls(rules[1]) < 1700


def test_within_zero_it_is_exact():
    count = judged().count(ITEMS[:200], within=0)
    assert count.low == count.high == sum(map(label, ITEMS[:200]))
    assert str(count).startswith("Exactly")


def test_with_a_cache_it_is_bought_once(tmp_path):
    first, again = (judged(seed=None, cache=tmp_path / "paid.db") for _ in range(2))
    assert first.count(ITEMS, within=0.03) == again.count(ITEMS, within=0.03)
    assert calls(again) == 0


def test_a_cap_gives_a_wider_interval_with_its_error():
    with pytest.raises(askless.SpendingCapError) as raised:
        (rule := judged("noise", max_spend=200)).count(ITEMS)
    count = raised.value.partial
    assert calls(rule) <= 200
    assert count.low <= TRUE <= count.high < count.low + 700


@pytest.mark.filterwarnings("ignore")
def test_items_that_fail_may_have_either_answer():
    def shy(record):
        return 1 / (not (record["label"] and record["noise"] < 0.2)) and record["label"]

    count = judged(check=judge(shy), on_error="unknown").count(ITEMS[:500], within=0.05)
    assert count.low < sum(map(label, ITEMS[:500])) <= count.high
    with pytest.raises(ZeroDivisionError):
        judged(check=judge(shy)).count(ITEMS[:500], within=0.05)


def test_a_labeller_counts_each_label():
    def topic(record):
        return record["title"].split()[-1]

    counts = askless.Labeller(topic, features="title", seed=0).count(ITEMS, within=0.02)
    true = Counter(map(topic, ITEMS))
    assert counts.keys() == true.keys()
    assert np.mean([each.low <= true[name] <= each.high for name, each in counts.items()]) > 0.8
    assert all(each.high - each.low <= 120 for each in counts.values())
