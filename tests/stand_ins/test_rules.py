"""A stand-in under any rule and any executor, and what it costs where it cannot help."""

import asyncio

import pandas as pd
import pytest

import askless
from tests.budget.streams import exceeds
from tests.stand_ins.judged import calls, judge, judged, label, mistakes, records

SIZE = 700


def cheap(name, function):
    return askless.check(function, name=name, cost=0.001)


def test_cheap_checks_come_first_in_a_nested_rule():
    blocked = cheap("blocked", lambda record: record["noise"] < 0.1)
    pinned = cheap("pinned", lambda record: record["noise"] > 0.9)
    rule, items = judged(check=~blocked & (pinned | judge())), records(SIZE)
    wrong = mistakes(
        rule.map(items), items, lambda r: r["noise"] >= 0.1 and (r["noise"] > 0.9 or r["label"])
    )
    assert not exceeds(wrong, 0.1)
    assert not any(w for w, r in zip(wrong, items, strict=True) if not 0.1 <= r["noise"] <= 0.9)
    assert calls(rule) < 0.4 * SIZE


@pytest.fixture(scope="module")
def guarded():
    safe = cheap("safe", lambda record: record["noise"] < 0.8)
    return list(judged(check=judge(when=safe, otherwise=False)).decisions(records(SIZE)))


def test_a_guarded_judge_is_called_only_behind_its_guard(guarded):
    asked = [each.item for each in guarded if "judge" in each.asked]
    assert all(record["noise"] < 0.8 for record in asked)
    assert len(asked) < 0.5 * SIZE


def test_the_stand_in_waits_for_a_cheap_guard(guarded):
    assert all("safe" in each.asked for each in guarded)


def with_exact_check(cost):
    legal = askless.check(lambda r: r["noise"] < 0.99, name="legal", cost=cost, exact=True)
    rule = judged(check=legal & judge())
    return rule, list(rule.decisions(records(SIZE)))


def test_an_exact_check_is_never_assumed():
    rule, decisions = with_exact_check(cost=0.001)
    assert all(each.values["legal"] for each in decisions if each.value or not each.exact)
    assert calls(rule) < 0.5 * SIZE


def test_an_exact_check_moves_ahead_of_the_judge():
    rule, _ = with_exact_check(cost=0.3)
    assert calls(rule) < 0.6 * SIZE


@pytest.mark.parametrize(("limit", "answer"), [("min_recall", False), ("min_precision", True)])
def test_a_limit_on_one_kind_of_mistake_allows_no_other(limit, answer):
    rule, items = judged(max_error=None, **{limit: 0.8}), records(SIZE)
    decisions = list(rule.decisions(items))
    assert {each.value for each in decisions if not each.exact} == {answer}
    found = sum(each.value and label(each.item) for each in decisions)
    assert found >= 0.8 * sum(map(bool, decisions) if answer else map(label, items))
    assert calls(rule) < 0.85 * SIZE


def on_a_loop(rule, items):
    async def answers():
        return [answer async for answer in rule.amap(items, concurrency=8)]

    return asyncio.run(answers())


def on_a_frame(rule, items):
    return rule.mask(pd.DataFrame(items)).tolist()


async def awaited(record):
    await asyncio.sleep(0)
    return record["label"]


EXECUTORS = {
    "calls": (judge(), lambda rule, items: map(rule, items)),
    "batches": (judge(lambda batch: [*map(label, batch)], batch=16), askless.Rule.map),
    "frame rows": (judge(), on_a_frame),
    "frame columns": (judge(lambda frame: frame["label"], batch=16), on_a_frame),
    "async": (judge(awaited), on_a_loop),
}


@pytest.mark.parametrize("executor", EXECUTORS)
def test_every_executor_saves_within_the_budget(executor):
    check, run = EXECUTORS[executor]
    rule, items = judged("title", check), records(SIZE)
    assert not exceeds(mistakes(run(rule, items), items), 0.1)
    assert calls(rule) < 0.6 * SIZE


@pytest.mark.parametrize("executor", EXECUTORS)
def test_every_executor_refuses_a_misspelt_field(executor):
    check, run = EXECUTORS[executor]
    with pytest.raises(askless.InputError, match='Did you mean "title"'):
        list(run(judged("titel", check), records(5)))


def test_features_count_toward_the_spending_cap():
    paid = []
    score = askless.resource(lambda r: paid.append(0.05) or r["score"], name="score", cost=0.05)
    rule = judged(
        score, judge(lambda r: paid.append(1) or r["label"]), max_spend=300, on_cap="unknown"
    )
    decisions = list(rule.decisions(records(2000)))
    assert 298 < sum(paid) <= 300 + 1e-9
    assert sum(each.value is not None for each in decisions) > 400
    assert "max_spend" in decisions[-1].reason
    assert rule.report().feature_failures == 0


def test_a_seeded_run_is_reproducible():
    first, second = ([each.exact for each in judged().decisions(records(500))] for _ in "ab")
    assert first == second
    assert not all(first)


@pytest.mark.parametrize(
    ("size", "seeds"), [(800, 2), pytest.param(3000, 6, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("positives", [0.4, 0.12])
def test_useless_features_cost_few_more_calls(size, seeds, positives):
    def total(features):
        rules = [judged(features, max_error=0.05, seed=seed) for seed in range(seeds)]
        for seed, rule in enumerate(rules):
            list(rule.map(records(size, seed, positives)))
        return sum(map(calls, rules))

    assert total("noise") <= 1.03 * total(None)


@pytest.mark.parametrize(("price", "feature_price"), [(1e-10, None), (1, 2)])
def test_it_stands_aside_where_the_check_is_cheaper(price, feature_price):
    read = []
    score = askless.resource(lambda r: read.append(r) or r["score"], name="s", cost=feature_price)
    list(judged(score, judge(cost=price)).map(records(SIZE)))
    assert len(read) < 0.01 * SIZE
