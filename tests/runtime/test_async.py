"""The async twins: limits on calls, shared batches, back-pressure and clean cancellation."""

import asyncio
import gc
import itertools
import threading
import weakref
from contextlib import aclosing

import pandas as pd
import pytest

import askless
from askless import Limit, Rule
from tests.runtime.crowds import PATIENCE, Crowd, collect, run, turns, until


def test_concurrency_is_reached_and_never_passed():
    crowd = Crowd(until=5)
    rule = Rule(askless.check(crowd.awaited, name="a") & askless.check(crowd.awaited, name="b"))
    assert run(collect(rule.amap(range(100), concurrency=5))) == [False] + [True] * 99
    assert crowd.most == 5


def test_a_slow_item_holds_back_later_answers_but_not_later_calls():
    called = []

    async def first_is_slow(item):
        called.append(item)
        if item == 100:
            await until(lambda: 130 in called)
        return True

    rule = Rule(askless.check(first_is_slow))
    assert run(collect(rule.afilter(range(200), concurrency=4))) == list(range(200))


@pytest.mark.parametrize("batch", [None, 2])
def test_an_endless_input_waits_for_a_slow_consumer(batch):
    read = itertools.count()

    async def endless():
        while True:
            yield next(read)

    async def same(items):
        return items

    async def main():
        rule = Rule(askless.check(same, batch=batch))
        async with aclosing(rule.amap(endless(), concurrency=2)) as answers:
            for _ in range(500):
                await anext(answers)
            await asyncio.sleep(0.05)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(main())
    assert next(read) <= 500 + (128 * 2 if batch else 16 * 2)


def test_an_answer_does_not_wait_for_the_next_item_or_for_a_full_batch():
    async def main():
        answered = asyncio.Event()

        async def trickle():
            for item in (1, 0):
                yield item
                await answered.wait()

        answers = []
        async for answer in Rule(askless.check(list, batch=64)).amap(trickle()):
            answers.append(answer)
            answered.set()
        return answers

    assert run(main()) == [True, False]


def test_a_sync_check_leaves_the_loop_free():
    started, ticked = threading.Event(), threading.Event()

    def blocking(item):
        started.set()
        return ticked.wait(PATIENCE)

    async def passing(item):
        return True

    async def main():
        deciding = asyncio.create_task(Rule(askless.check(passing) & check).adecide(0))
        await until(started.is_set)
        ticked.set()
        return (await deciding).value

    check = askless.check(blocking)
    assert run(main()) is True


def test_concurrent_decisions_share_batches_and_a_lone_one_does_not_wait_for_ever():
    sizes = []
    rule = Rule(askless.check(lambda items: sizes.append(len(items)) or items, batch=8))

    async def main():
        return [*await asyncio.gather(*map(rule.adecide, range(20))), await rule.adecide(1)]

    assert [decision.value for decision in run(main())] == [False] + [True] * 20
    assert sorted(sizes) == [1, 4, 8, 8]


def test_cancelling_one_caller_leaves_a_shared_batch_to_the_others():
    async def main():
        started, go = asyncio.Event(), asyncio.Event()

        async def model(items):
            started.set()
            await go.wait()
            return items

        rule = Rule(askless.check(model, cost=1, batch=2))
        leaving, staying = (asyncio.create_task(rule.adecide(1)) for _ in range(2))
        await started.wait()
        leaving.cancel()
        await turns()
        go.set()
        assert (await staying).value is True
        assert leaving.cancelled()
        assert (rule.report().items, rule.report().spent) == (1, 2)

    run(main())


@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("way", ["stream", "adecide", "deadline"])
def test_cancellation_leaves_no_task_and_no_slot_and_is_paid_for(way, batch):
    limit, started, crowd = Limit(concurrency=2), [], Crowd(until=2)

    async def hang(item):
        started.append(item)
        await asyncio.Event().wait()

    async def main():
        rule = Rule(askless.check(hang, cost=1, batch=batch, limit=limit))
        deadline = 600 if way == "deadline" else None
        if way == "stream":
            tasks = [asyncio.create_task(collect(rule.amap(itertools.count())))]
        else:
            tasks = [asyncio.create_task(rule.adecide(n, deadline=deadline)) for n in range(8)]
        await until(lambda: len(started) == 2)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await turns()
        assert all(task.cancelled() for task in tasks)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert (len(started), rule.report().spent) == (2, 2 * (batch or 1))
        await collect(Rule(askless.check(crowd.awaited, limit=limit)).amap(range(8)))

    asyncio.run(main())
    assert crowd.most == 2


@pytest.mark.parametrize("waiting_for", ["a batch", "a slot"])
def test_a_closed_loop_is_not_kept_alive(waiting_for):
    limit, holding, done = Limit(concurrency=1), threading.Event(), threading.Event()
    holder = Rule(askless.check(lambda item: holding.set() or done.wait(PATIENCE), limit=limit))
    thread = threading.Thread(target=holder, args=[0])
    thread.start()
    holding.wait(PATIENCE)
    rule = Rule(askless.check(list, limit=limit, batch=8 if waiting_for == "a batch" else None))

    async def main():
        task = asyncio.create_task(rule.adecide([]))
        await turns()
        task.cancel()
        return weakref.ref(asyncio.get_running_loop())

    loop = asyncio.run(main())
    gc.collect()
    alive = loop() is not None
    done.set()
    thread.join()
    assert not alive


def test_each_concurrent_call_has_its_own_bill():
    async def judge(item):
        askless.charge(item)
        await turns()
        askless.charge(item)

    def begin(item):
        askless.charge(100)
        return judge(item)

    decisions = run(collect(Rule(askless.check(begin)).adecisions(range(5))))
    assert [decision.cost for decision in decisions] == [100, 102, 104, 106, 108]


@pytest.mark.parametrize(
    "use",
    [
        lambda rule: rule(1),
        lambda rule: rule.decide(1),
        lambda rule: list(rule.map([1])),
        lambda rule: list(rule.filter([1])),
        lambda rule: rule.mask(pd.DataFrame({"a": [1]})),
    ],
)
@pytest.mark.parametrize("batch", [None, 2])
@pytest.mark.parametrize("hidden", [False, True])
def test_a_sync_call_on_an_async_rule_says_what_to_call(use, batch, hidden):
    async def judge(item):
        return True

    function = (lambda item: judge(item)) if hidden else judge
    rule = Rule(askless.check(function, name="judge", batch=batch), on_error="unknown")
    with pytest.raises(TypeError, match=r'"judge" is async.*await rule\.adecide.*rule\.amap'):
        use(rule)


def test_a_batch_of_awaitables_is_an_error_and_not_all_true():
    rule = Rule(askless.check(lambda items: [Pending()] * len(items), name="judge", batch=2))
    for use in (lambda: run(rule.adecide(1)), lambda: rule.mask(pd.DataFrame({"a": [1, 2]}))):
        with pytest.raises(askless.InputError, match='"judge" returned awaitables'):
            use()


@pytest.mark.parametrize("batch", [None, 2])
def test_an_exception_that_is_not_a_failure_reaches_the_caller_as_it_was(batch):
    class Shutdown(BaseException):
        pass

    async def stop(item):
        raise Shutdown

    with pytest.raises(Shutdown):
        run(Rule(askless.check(stop, batch=batch), on_error="unknown").adecide(1))


class Pending:
    def __await__(self):
        yield


@pytest.mark.parametrize("late", [0, 500])
@pytest.mark.parametrize("awaitable", [Pending, lambda: asyncio.sleep(0)])
def test_an_awaitable_is_never_an_outcome_in_ordinary_or_compiled_code(awaitable, late):
    judge = askless.check(lambda n: awaitable() if n == late else n, name="judge", cost=1)
    with pytest.raises(TypeError, match='"judge" is async'):
        list(Rule(judge, strategy="written").map(range(600)))


def test_an_async_check_that_returns_an_awaitable_fails():
    async def judge(item):
        return asyncio.sleep(0)

    with pytest.raises(TypeError, match='"judge" returned an awaitable'):
        run(Rule(askless.check(judge)).adecide(1))


def test_many_concurrent_decisions_share_a_bounded_number_of_threads():
    running, counts, go = [], [], threading.Event()

    def slow(item):
        running.append(item)
        counts.append(len(running))
        go.wait(PATIENCE)
        return running.pop() is not None

    async def main():
        rule = Rule(askless.check(slow))
        decisions = asyncio.gather(*map(rule.adecide, range(200)))
        while len(running) < 64:
            await asyncio.sleep(0.001)
        await asyncio.sleep(0.05)
        go.set()
        return await decisions

    assert all(run(main()))
    assert max(counts) == 64
