"""Batch checks: full batches, bounded memory, and a bad item that costs only its own answer."""

import asyncio
import itertools
import random
import weakref

import numpy as np
import pandas as pd
import pytest

import askless
from askless import UNKNOWN, InputError, Rule


class Model:
    """A batch function that passes even numbers, and fails on a batch with a bad one."""

    def __init__(self, bad=lambda item: False):
        self.bad, self.sizes = bad, []

    def __call__(self, items):
        self.sizes.append(len(items))
        if any(map(self.bad, items)):
            raise ValueError("bad")
        return [item % 2 == 0 for item in items]

    def check(self, batch=64, **options):
        return askless.check(self, name="model", cost=10, batch=batch, **options)


def amap(rule, items):
    async def collect():
        return [answer async for answer in rule.amap(items)]

    return asyncio.run(collect())


def warmed(expression, **options):
    """A rule that is past its small first batches."""
    rule = Rule(expression, on_error="unknown", **options)
    list(rule.map(range(-64, 0)))
    return rule


streams = pytest.mark.parametrize("run", [lambda *given: list(Rule.map(*given)), amap])


@pytest.mark.parametrize("filter_batch", [None, 100])
def test_behind_a_one_percent_filter_batches_are_full_and_never_empty(filter_batch):
    passing = set(random.Random(0).sample(range(20_000), 200))
    many = lambda items: [item in passing for item in items]  # noqa: E731
    function = many if filter_batch else passing.__contains__
    rare, model = askless.check(function, name="rare", cost=0.01, batch=filter_batch), Model()
    kept = list(Rule(model.check(16, when=rare)).filter(range(20_000)))
    assert kept == sorted(item for item in passing if item % 2 == 0)
    assert sum(model.sizes) == 200
    assert min(model.sizes) > 0
    assert len(model.sizes) <= 200 / 16 + 6
    assert model.sizes.count(16) >= 9


def test_an_async_stream_fills_its_batches_behind_a_filter():
    async def rare(item):
        return item % 100 == 0

    model = Model()
    rule = Rule(model.check(4, when=askless.check(rare, cost=0.01)))
    assert amap(rule, range(4000)) == [item % 100 == 0 for item in range(4000)]
    assert sum(model.sizes) == 40
    assert model.sizes.count(4) >= 7


def test_batches_start_small_so_that_a_poor_order_costs_little():
    rng = np.random.default_rng(0)
    table = rng.random((20_000, 5)) < [0.99, 0.97, 0.9, 0.6, 0.05]
    checks = [
        askless.check(lambda rows, i=i: table[rows, i], name=f"c{i}", cost=i + 1, batch=4096)
        for i in range(5)
    ]
    rule = Rule(askless.all_of(checks), seed=0)
    assert list(rule.map(range(20_000))) == table.all(axis=1).tolist()
    best = 5 + 0.05 * (4 + 0.6 * (3 + 0.9 * (2 + 0.97)))
    assert rule.report().spent <= 1.1 * best * 20_000


def test_an_endless_input_is_read_only_so_far_ahead_and_finished_items_are_let_go():
    class Number(float):
        pass

    alive = weakref.WeakSet()

    def endless():
        for number in map(Number, itertools.count()):
            alive.add(number)
            yield number

    rare = askless.check(lambda item: item % 1000 == 0, name="rare", cost=1)
    answers = Rule(Model().check(4, when=rare)).map(endless())
    assert max(len(alive) for _ in itertools.islice(answers, 6000)) <= 128 * 4 + 8


@streams
@pytest.mark.parametrize("bad", [{37}, {0, 63}, {3, 17, 18, 40, 55, 62}])
def test_bad_items_in_a_batch_of_64_lose_only_their_own_answers(run, bad):
    model = Model(bad.__contains__)
    rule = warmed(model.check())
    model.sizes.clear()
    assert run(rule, range(64)) == [None if item in bad else item % 2 == 0 for item in range(64)]
    assert model.sizes[0] == 64
    assert len(model.sizes) <= 1 + 12 * len(bad)


def test_a_bad_item_in_every_batch_is_found_every_time():
    rule = Rule(Model(lambda item: item % 50 == 7).check(), on_error="unknown")
    assert list(rule.map(range(3000))) == [None if n % 50 == 7 else n % 2 == 0 for n in range(3000)]


@streams
def test_an_outage_adds_at_most_a_quarter_to_the_bill_and_isolation_recovers(run):
    model = Model(lambda item: 0 <= item < 6400 or item == 6500)
    rule = warmed(model.check())
    model.sizes.clear()
    assert run(rule, range(6400)) == [None] * 6400
    assert sum(model.sizes) <= 1.25 * 6400 + 5 * 64
    assert rule.report().spent == 10 * (64 + sum(model.sizes))
    assert run(rule, range(6400, 6464)) == [n % 2 == 0 for n in range(6400, 6464)]
    after = range(6464, 6600)
    assert run(rule, after) == [None if n == 6500 else n % 2 == 0 for n in after]


@streams
def test_without_isolation_a_batch_fails_whole_and_is_never_retried(run):
    model = Model({5}.__contains__)
    rule = Rule(model.check(8, isolate=False), on_error="unknown")
    assert run(rule, range(16)) == [None] * 8 + [True, False] * 4
    assert model.sizes == [8, 8]


@streams
@pytest.mark.parametrize(
    ("returned", "told"),
    [([True] * 3, "3 results"), (True, "a bool"), (None, "a NoneType"), ("abcd", "a str")],
)
def test_a_result_of_the_wrong_shape_names_the_check_and_is_not_retried(run, returned, told):
    calls = []
    short = askless.check(lambda items: calls.append(items) or returned, name="short", batch=4)
    with pytest.raises(InputError, match=f'check "short" returned {told} for a batch of 4'):
        run(Rule(short), range(4))
    assert len(calls) == 1


@streams
def test_none_in_a_list_is_false_and_unknown_is_explicit(run):
    rule = Rule(askless.check(lambda items: items, name="same", batch=8))
    assert run(rule, [None, UNKNOWN, "text", 0]) == [False, None, True, False]


@streams
def test_a_generators_work_is_part_of_its_call(run):
    def judge(items):
        for item in items:
            askless.charge(3)
            yield item > 1

    rule = Rule(askless.check(judge, cost=1, batch=4))
    assert run(rule, range(4)) == [False, False, True, True]
    assert rule.report().spent == 12


def test_a_batchs_charge_is_shared_among_its_items():
    judge = askless.check(lambda items: askless.charge(6) or items, name="judge", batch=4)
    assert [decision.cost for decision in Rule(judge).decisions(range(6))] == [1.5] * 4 + [3] * 2


@streams
def test_an_input_that_breaks_raises_its_own_error(run):
    def broken():
        yield from range(5)
        raise OSError("unreadable")

    rule = Rule(Model().check())
    with pytest.raises(OSError, match="unreadable"):
        run(rule, broken())
    assert rule.report().items == 5


@pytest.mark.parametrize("frame", [False, True])
def test_an_awaitable_late_in_a_batch_is_an_error(frame):
    async def forgotten():
        return False

    rule = Rule(askless.check(lambda items: [True, forgotten()], name="judge", batch=2))
    with pytest.raises(askless.InputError, match='"judge" returned awaitables'):
        rule.mask(pd.DataFrame({"a": [1, 2]})) if frame else list(rule.map([1, 2]))
