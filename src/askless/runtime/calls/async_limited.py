"""Invokes a user's function from an event loop, within its `Limit`."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from inspect import isawaitable
from time import perf_counter
from typing import Any

from askless.runtime.calls.call import Call
from askless.runtime.calls.invoke import Result, ainvoke
from askless.runtime.calls.limited import in_thread, release, timed_out
from askless.runtime.limit import Limit, request_slot, try_start

Gate = AbstractAsyncContextManager[Any]
"""Bounds how many calls one caller has running."""

_UNLIMITED = Limit()


async def ainvoke_limited(call: Call, arguments: Sequence[Any], gate: Gate) -> Result:
    unit = call.function
    limit = unit.limit or _UNLIMITED
    slot, thread = request_slot(limit), None
    try:
        if not slot.done():
            await asyncio.wrap_future(slot)
        async with gate:
            while delay := try_start(limit):
                await asyncio.sleep(delay)
            start = perf_counter()
            try:
                async with asyncio.timeout(limit.timeout):
                    if unit.is_async:
                        return await ainvoke(unit.function, arguments)
                    thread = in_thread(unit, arguments)
                    result = await asyncio.wrap_future(thread)
                    return await _awaited(result) if isawaitable(result.value) else result
            except TimeoutError:
                return timed_out(unit, limit.timeout or 0)
            except asyncio.CancelledError:  # Once it has started, a call has been paid for.
                call.account(Result(seconds=perf_counter() - start, cut_short=True))
                raise
    finally:
        release(limit, slot, thread)


async def _awaited(begun: Result) -> Result:
    """The rest of a call to a plain function that returned an awaitable, as a lambda may."""
    rest = await ainvoke(lambda: begun.value, [])
    charges = [each.charged for each in (begun, rest) if each.charged is not None]
    seconds = (begun.seconds or 0) + (rest.seconds or 0)
    return rest._replace(seconds=seconds, charged=sum(charges) if charges else None)
