"""Every way to run a rule, each with the shape that it gives to scripted functions."""

import asyncio
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from unittest.mock import patch

import pandas as pd

import askless
from askless import Rule
from tests.support import Failure, Item, Shape, plain

BATCH = 4


def batched(function):
    """One bad item fails the whole batch, which spoils the call for all of its items."""

    def many(items, *resources):
        assert 0 < len(items) <= BATCH
        values, failures = [], []
        for arguments in zip(items, *resources, strict=True):
            try:
                values.append(function(*arguments))
            except Failure as failure:
                failures.append(failure)
        if not failures:
            return values
        if len(items) > 1:
            for item in items:
                item.spoiled.append(item.calls.pop().name)
        raise failures[0]

    return many, {"batch": BATCH}


def awaited(function):
    """Calls take different numbers of the loop's turns, so that they overtake each other."""

    async def one(item, *resources):
        item.spoiled.append(function.__name__)
        for _ in range((item.number + 3 * ord(function.__name__[-1])) % 7):
            await asyncio.sleep(0)
        item.spoiled.remove(function.__name__)
        return function(item, *resources)

    return one, {}


def awaited_batches(function):
    many, options = batched(function)

    async def later(*arguments):
        await asyncio.sleep(0)
        return many(*arguments)

    return later, options


def on_rows(function):
    return lambda row, *resources: function(row["item"], *resources), {}


def on_frames(function):
    many, options = batched(function)
    return lambda frame, *resources: many(frame["item"].tolist(), *resources), options


def mixed(*shapes):
    return lambda function: shapes[ord(function.__name__[-1]) % len(shapes)](function)


def mask(rule, items):
    return rule.mask(pd.DataFrame({"item": list(items)}, dtype=object)).tolist()


def streamed(twin):
    def run(rule, items):
        results = []

        async def main():
            async for result in twin(rule, items, concurrency=32):
                results.append(result)

        try:
            asyncio.run(main())
        finally:
            yield from results

    return run


def concurrently(deadline=None):
    def run(rule, items):
        results = {}

        async def caller(numbered):
            for number, item in numbered:
                try:
                    results[number] = await rule.adecide(item, deadline=deadline)
                except Failure as failure:
                    results[number] = failure

        async def main():
            numbered = enumerate(items)
            await asyncio.gather(*(caller(numbered) for _ in range(32)))

        asyncio.run(main())
        for _, result in sorted(results.items()):
            if isinstance(result, Failure):
                raise result
            yield result

    return run


def side_by_side(rule, items):
    """Every check seems too slow to wait with, and yet the deadline never passes."""
    with patch("askless.runtime.executors.deadline._time_needed", lambda *_: math.inf):
        yield from concurrently(deadline=600)(rule, items)


class Executor(NamedTuple):
    run: Callable[[Rule, Iterable[Item]], Iterable[Any]]
    gives: str
    """What `run` yields: "decisions", "answers", "bools", or the "items" that are true."""
    shape: Shape = plain
    compiles: bool = False
    spoils: str | None = None
    """Why a call may be paid for and give nothing: "retries" or "cancels"."""
    resources: bool = True

    def check(self, function, **options):
        shaped, more = self.shape(function)
        return askless.check(shaped, name=function.__name__, **options, **more)


ROW_EXECUTORS = {
    "decide": Executor(lambda rule, items: map(rule.decide, items), "decisions"),
    "decisions": Executor(Rule.decisions, "decisions"),
    "call": Executor(lambda rule, items: map(rule, items), "bools", compiles=True),
    "map": Executor(Rule.map, "answers", compiles=True),
    "filter": Executor(Rule.filter, "items", compiles=True),
}

EXECUTORS = ROW_EXECUTORS | {
    "batches": Executor(Rule.map, "answers", batched, spoils="retries"),
    "some-batches": Executor(Rule.decisions, "decisions", mixed(batched, plain), spoils="retries"),
    "mask-columns": Executor(mask, "bools", on_frames, spoils="retries", resources=False),
    "mask-rows": Executor(mask, "bools", mixed(on_frames, on_rows), spoils="retries"),
    "amap": Executor(streamed(Rule.amap), "answers", awaited),
    "afilter-threads": Executor(streamed(Rule.afilter), "items"),
    "adecisions-batches": Executor(
        streamed(Rule.adecisions), "decisions", mixed(awaited_batches, awaited), spoils="retries"
    ),
    "adecide": Executor(
        concurrently(), "decisions", mixed(awaited, awaited_batches), spoils="retries"
    ),
    "generous-deadline": Executor(concurrently(deadline=600), "decisions", awaited),
    "side-by-side": Executor(side_by_side, "decisions", awaited, spoils="cancels"),
}
