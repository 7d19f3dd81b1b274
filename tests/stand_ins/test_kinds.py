"""Each kind of feature, on its own, lets a rule skip most calls to its judge."""

import asyncio
import random
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest

import askless
from tests.budget.streams import exceeds
from tests.stand_ins.judged import calls, judge, judged, mistakes, records

SIZE = 500


def chinese(record):
    draw = random.Random(record["id"])
    before, after = ("".join(draw.sample("的一是在不了有和人这中大为上个", 4)) for _ in "ab")
    return before + ("搜索" if record["score"] > 0 else "蛋白") + after


def embedding(record):
    return np.random.default_rng(record["id"]).normal(size=32) + record["score"] / 3


async def awaited_score(record):
    await asyncio.sleep(0)
    return record["score"]


KINDS = {
    "text": "title",
    "chinese": chinese,
    "tiny numbers": lambda record: record["score"] * 1e-12,
    "huge numbers": lambda record: 1e15 + 10 ** (6 + record["score"]),
    "durations": lambda record: timedelta(days=record["score"]),
    "categories": lambda record: {"shop": "ab"[record["score"] > 0], "a": "x", "b": 1, "c": True},
    "missing": lambda record: 1.0 if record["score"] > 0 else [None, np.nan][record["id"] % 2],
    "embedding": embedding,
    "proxy": askless.resource(lambda record: 1 / (1 + 2 ** -record["score"]), name="p", cost=0.01),
    "list": ["noise", lambda record: [record["noise"], record["score"]]],
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_from(kind):
    rule, items = judged(KINDS[kind]), records(SIZE)
    assert not exceeds(mistakes(rule.map(items), items), 0.1)
    assert calls(rule) < 0.6 * SIZE
    assert rule.report().feature_failures == 0


def test_without_features_the_same_records_need_most_calls():
    rule = judged(None)
    list(rule.map(records(SIZE)))
    assert calls(rule) > 0.8 * SIZE


def test_a_field_may_be_an_attribute():
    rule = judged("title", judge(lambda paper: paper.label))
    items = records(SIZE)
    assert not exceeds(mistakes(rule.map(SimpleNamespace(**each) for each in items), items), 0.1)
    assert calls(rule) < 0.6 * SIZE


def test_a_batched_resource_gets_batches_and_its_price_counts():
    sizes = []

    @askless.resource(cost=0.01, batch=16)
    def scores(batch):
        sizes.append(len(batch))
        return [record["score"] for record in batch]

    rule, items = judged(scores), records(SIZE)
    assert not exceeds(mistakes(rule.map(items), items), 0.1)
    assert calls(rule) < 0.6 * SIZE
    assert max(sizes) == 16
    assert np.mean(sizes) > 8
    assert rule.report().spent == pytest.approx(calls(rule) + 0.01 * sum(sizes), abs=0.01)


def test_an_async_resource_makes_the_rule_async():
    rule, items = judged(askless.resource(awaited_score, cost=0.01)), records(SIZE)

    async def answers():
        return [answer async for answer in rule.amap(items)]

    assert rule.is_async
    assert not exceeds(mistakes(asyncio.run(answers()), items), 0.1)
    assert calls(rule) < 0.75 * SIZE


def test_a_resource_that_the_judge_shares_is_fetched_once():
    fetched = []
    score = askless.resource(lambda r: fetched.append(r["id"]) or r["score"], name="s", cost=0.01)
    rule = judged(score, judge(lambda record, score: score > 0, needs=[score]))
    list(rule.map(records(SIZE)))
    assert len(fetched) == len(set(fetched)) > calls(rule)
