"""Little evidence must not spoil a well-written order, nor protect a bad one."""

import asyncio
from collections import Counter

import pytest

import askless
from askless.runtime.calls import invoke


def gather(rule, *bursts):
    async def run():
        for items in bursts:
            await asyncio.gather(*map(rule.adecide, items))

    asyncio.run(run())


@pytest.mark.parametrize("llm_is_written_first", [False, True])
@pytest.mark.parametrize("rejected", [1, 3, 20])
def test_a_few_rejections_do_not_put_a_paid_check_before_a_free_one(rejected, llm_is_written_first):
    seen = []

    @askless.check
    def secret(text):
        return text == "secret"

    @askless.check(cost=0.005)
    async def llm(text):
        seen.append(text)
        await asyncio.sleep(0)
        return text == "good"

    rule = askless.Rule(llm & ~secret if llm_is_written_first else ~secret & llm)
    gather(rule, *[["bad"]] * rejected, ["secret", "good"] * 100)
    assert Counter(seen) == {"bad": rejected, "good": 100}


def test_a_slow_first_call_does_not_put_a_slow_check_before_a_quick_one(monkeypatch):
    now, calls = [0.0], Counter()
    monkeypatch.setattr(invoke, "perf_counter", lambda: now[0])

    def timed(name, first, seconds, passes):
        def function(n):
            now[0] += seconds if calls[name] else first
            calls[name] += 1
            return passes(n)

        return askless.check(function, name=name)

    quick = timed("quick", 5, 0.001, lambda n: n % 2 == 0)
    rule = askless.Rule(quick & timed("slow", 0.5, 0.5, lambda n: n % 3 == 1))
    rule(0)
    assert rule.report().order == ["quick", "slow"]
    list(rule.map(range(200)))
    assert calls["slow"] == 101


@pytest.mark.parametrize("best_is_written_first", [False, True])
def test_a_dearer_check_that_rejects_far_more_soon_goes_first(best_is_written_first):
    lax = askless.check(lambda n: n % 20 != 19, name="lax", cost=1)
    strict = askless.check(lambda n: n % 10 == 5, name="strict", cost=2)
    rule = askless.Rule(strict & lax if best_is_written_first else lax & strict)
    list(rule.map(range(200)))
    assert rule.report().spent <= 1.02 * (200 * 2 + 20)
