"""Invokes a user's function from an event loop, within its `Limit`."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from inspect import isawaitable
from time import perf_counter
from typing import Any

from askless.runtime.calls.attempts import Attempts
from askless.runtime.calls.call import Call
from askless.runtime.calls.invoke import Result, ainvoke
from askless.runtime.calls.limited import in_thread, release, timed_out
from askless.runtime.checks import Unit
from askless.runtime.limit import Limit

Gate = AbstractAsyncContextManager[Any]
"""Bounds how many calls one caller has running."""

_UNLIMITED = Limit()


async def ainvoke_limited(call: Call, arguments: Sequence[Any], gate: Gate) -> Result:
    """Invoke a function once its `Limit` allows, and again if that retries its failure."""
    attempts = Attempts(call.function.limit or _UNLIMITED, call.function.service, call.renew)
    try:
        while True:
            await _attempt(call.function, arguments, gate, attempts)
            if attempts.backoff is None:
                return attempts.total()
            await asyncio.sleep(attempts.backoff)
    except asyncio.CancelledError:
        if attempts.results:  # Once it has started, a call has been paid for.
            call.account(attempts.total())
        raise


async def _attempt(unit: Unit, arguments: Sequence[Any], gate: Gate, attempts: Attempts) -> None:
    limit = unit.limit or _UNLIMITED
    slot, thread = limit._slots.request(), None
    try:
        if not slot.done():
            await asyncio.wrap_future(slot)
        async with gate:
            if pause := attempts.wait_for_tokens(arguments[0]):
                await asyncio.sleep(pause)
            await limit._pace.await_turn()
            start = perf_counter()
            try:
                async with asyncio.timeout(limit.timeout):
                    if unit.is_async:
                        result = await ainvoke(unit.function, arguments)
                    else:
                        thread = in_thread(unit, arguments)
                        result = await asyncio.wrap_future(thread)
                        if isawaitable(result.value):
                            result = await _awaited(result)
            except TimeoutError:
                result = timed_out(unit, limit.timeout or 0)
            except asyncio.CancelledError:
                attempts.add(Result(seconds=perf_counter() - start, cut_short=True))
                raise
            attempts.add(result)
    finally:
        release(limit, slot, thread)


async def _awaited(begun: Result) -> Result:
    """The rest of a call to a plain function that returned an awaitable, as a lambda may."""
    rest = await ainvoke(lambda: begun.value, [])
    charges = [each.charged for each in (begun, rest) if each.charged is not None]
    seconds = (begun.seconds or 0) + (rest.seconds or 0)
    return rest._replace(seconds=seconds, charged=sum(charges) if charges else None)
