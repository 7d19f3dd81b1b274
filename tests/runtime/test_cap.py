"""`max_spend` is never passed, by the calls that were really made."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import askless
from askless import Rule, SpendingCapError
from tests.executors import EXECUTORS
from tests.runtime.crowds import PATIENCE, collect, run, turns
from tests.stand_ins.judged import judged, records
from tests.support import Failure, Item, Scenario, expected, scripted

pytestmark = pytest.mark.filterwarnings("ignore::askless.SpendingCapWarning")


@pytest.mark.parametrize("executor", EXECUTORS)
def test_the_cap_holds_with_failures_and_retries_and_no_answer_is_wrong(executor):
    way, reached = EXECUTORS[executor], 0
    for seed in range(3):
        scenario = Scenario(seed, shape=way.shape, resources=way.resources)
        items = scenario.items(50)
        rule = Rule(
            scenario.expression, max_spend=150, on_cap="unknown", on_error="unknown", seed=seed
        )
        results = list(way.run(rule, iter(items)))
        bill = sum(map(scenario.bill, items))
        assert bill == pytest.approx(rule.report().spent)
        assert bill <= 150
        reached += bill > 110
        for item, result in zip(items, results, strict=way.gives != "items"):
            right = expected(scenario.expression, result if way.gives == "items" else item)
            value = result.value if way.gives == "decisions" else result
            assert right is True if value else way.gives == "bools" or value in (None, right)
    assert reached >= 2


@pytest.mark.parametrize("executor", ["map", "batches", "amap"])
def test_audits_count_toward_the_cap(executor):
    way, rng = EXECUTORS[executor], random.Random(0)
    items = [Item(n, {"cheap": rng.random() < 0.7, "dear": True}) for n in range(1500)]
    expression = way.check(scripted("cheap"), cost=0) & way.check(scripted("dear"), cost=1)
    rule = Rule(expression, max_error=0.2, max_spend=130, on_cap="unknown", seed=0)
    list(way.run(rule, iter(items)))
    assert rule.report().budget.audits > 0
    assert sum("dear" in item.called for item in items) == rule.report().spent == 130


def test_a_refused_call_gives_unknown_with_the_reason_and_cheaper_answers_go_on():
    free = askless.check(lambda item: item, name="free", cost=0)
    rule = Rule(
        free & askless.check(lambda item: True, name="paid", cost=0.1),
        max_spend=1,
        on_cap="unknown",
    )
    *paid, refused, settled = rule.decisions([1] * 11 + [0])
    assert [decision.value for decision in paid] == [True] * 10
    assert refused.value is None
    assert refused.reason == 'Calling the check "paid" would pass max_spend.'
    assert (settled.value, settled.reason) == (False, None)


def test_a_retry_that_would_pass_the_cap_is_not_made():
    way = EXECUTORS["batches"]
    items = [Item(n, {"model": Failure() if n == 3 else True}) for n in range(4)]
    rule = Rule(
        way.check(scripted("model"), cost=1), max_spend=7, on_cap="unknown", on_error="unknown"
    )
    assert list(rule.map(items)) == [True, True, None, None]
    assert rule.report().spent == 6


def test_threads_share_one_cap():
    calls = []
    rule = Rule(askless.check(calls.append, cost=1), max_spend=300, on_cap="unknown")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(rule, range(1000)))
    assert len(calls) == 300


def test_a_caller_that_leaves_a_running_batch_does_not_free_its_part_of_the_cap():
    async def main():
        asked, go = [], asyncio.Event()

        async def model(items):
            asked.extend(items)
            await go.wait()
            return items

        rule = Rule(askless.check(model, cost=1, batch=2), max_spend=2, on_cap="unknown")
        leaving, staying = (asyncio.create_task(rule.adecide(n)) for n in (1, 2))
        await turns()
        leaving.cancel()
        await turns()
        late = asyncio.create_task(rule.adecide(3))
        await turns()
        go.set()
        assert ((await staying).value, (await late).value) == (True, None)
        assert asked == [1, 2]

    run(main())


def test_a_batch_that_never_ran_gives_back_what_it_held():
    async def main():
        go = asyncio.Event()

        async def model(items):
            await go.wait()
            return items

        limit = askless.Limit(concurrency=1)
        rule = Rule(
            askless.check(model, cost=1, batch=1, limit=limit), max_spend=2, on_cap="unknown"
        )
        running, waiting = (asyncio.create_task(rule.adecide(n)) for n in (1, 2))
        await turns()
        waiting.cancel()
        await turns()
        go.set()
        await running
        return await collect(rule.amap([3, 4]))

    assert run(main()) == [True, None]


def test_the_cap_counts_what_was_spent_before_a_load(tmp_path):
    rule = Rule(askless.check(bool, cost=1), max_spend=10, on_cap="unknown")
    assert all(rule.map([1] * 7))
    rule.save(tmp_path / "rule.json")
    for resumed in (rule.replace(), rule):
        resumed.load(tmp_path / "rule.json")
        assert run(collect(resumed.amap([1] * 5))) == [True] * 3 + [None] * 2


def test_the_dearest_charge_is_set_aside_and_remembered_after_a_load(tmp_path):
    rule = Rule(
        askless.check(lambda item: askless.charge(item) or True, cost=1),
        max_spend=19,
        on_cap="unknown",
    )
    assert all(rule.map([9, 1, 1]))
    rule.save(tmp_path / "rule.json")
    assert rule.decide(9).value is None
    assert rule.load(tmp_path / "rule.json").decide(9).value is None


@pytest.mark.parametrize("executor", ["map", "batches", "amap", "adecisions-batches"])
@pytest.mark.parametrize(("cost", "answered"), [(10, 91), (None, 100)])
def test_a_stream_that_reads_ahead_gives_up_no_sooner_than_one_that_does_not(
    executor, cost, answered
):
    """Each call charges 1. A price of 10 is only a ceiling, and with none the first call tells."""
    way = EXECUTORS[executor]
    items = [Item(number, {"judge": True}, {"judge": 1}) for number in range(150)]
    rule = Rule(way.check(scripted("judge"), cost=cost), max_spend=100, on_cap="unknown")
    answers = [bool(result) for result in way.run(rule, iter(items))]
    assert answers == [True] * answered + [False] * (150 - answered)
    assert rule.report().spent == answered


def test_a_cap_below_one_window_holds_for_a_check_that_only_charges():
    async def judge(item):
        await turns()
        askless.charge(1)

    rule = Rule(askless.check(judge), max_spend=3, on_cap="unknown")
    assert run(collect(rule.amap(range(20)))) == [False] * 3 + [None] * 17


def test_cancelled_calls_are_still_spent_after_a_load(tmp_path):
    async def main():
        task = asyncio.create_task(rule.adecide(PATIENCE))
        await turns()
        task.cancel()

    rule = Rule(askless.check(asyncio.sleep, cost=1), max_spend=1, on_cap="unknown")
    asyncio.run(main())
    rule.save(tmp_path / "rule.json")
    assert run(rule.load(tmp_path / "rule.json").adecide(0)).value is None


@pytest.mark.parametrize("executor", EXECUTORS)
def test_by_default_the_cap_is_an_error_once_what_was_decided_is_delivered(executor):
    way, got = EXECUTORS[executor], []
    items = [Item(number, {"judge": True}) for number in range(50)]
    rule = Rule(way.check(scripted("judge"), cost=1), max_spend=10)
    with pytest.raises(SpendingCapError, match=r"max_spend of 10.*on_cap") as error:
        got.extend(way.run(rule, iter(items)))
    assert sum(len(item.calls) for item in items) <= rule.report().spent == 10
    if executor.startswith("mask"):
        assert error.value.partial.tolist() == [True] * 10 + [False] * 40
    elif "adecide" not in executor and "side" not in executor and "deadline" not in executor:
        assert list(map(bool, got)) == [True] * 10


@pytest.mark.parametrize("concurrency", [None, 4])
@pytest.mark.parametrize("method", [Rule.map, Rule.filter, Rule.decisions])
def test_an_endless_stream_ends_at_the_cap(method, concurrency):
    rule = Rule(askless.check(bool, cost=1), max_spend=5)
    results = method(rule, numbers := count(1), concurrency=concurrency)
    with pytest.raises(SpendingCapError) as error:
        list(results)
    assert error.value.undecided == list(range(6, next(numbers)))
    assert list(results) == []


def test_zip_cannot_miss_the_error_and_filter_still_gives_what_is_free():
    free, paid = askless.check(bool, name="free", cost=0), askless.check(callable, cost=1)
    items, kept = [0, 0, 0, 1], []
    with pytest.raises(SpendingCapError):
        dict(zip(items, Rule(free | paid, max_spend=1).map(items), strict=False))
    with pytest.raises(SpendingCapError):
        kept.extend(Rule(free | paid, max_spend=1).filter(items))
    assert kept == [1]


def test_a_table_delivers_each_answer_in_its_place_before_the_error():
    items, got = records(600), []
    with pytest.raises(SpendingCapError):
        got.extend(judged(max_spend=40).map(items, whole=True))
    assert all(answer in (None, item["label"]) for answer, item in zip(got, items, strict=False))
    assert len(got) - got.count(None) >= 39
