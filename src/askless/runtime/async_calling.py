"""Makes one call from an event loop, which it never blocks."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from inspect import isawaitable
from time import perf_counter
from typing import Any

from askless.runtime.billing import Result, ainvoke
from askless.runtime.calling import in_thread, timed_out
from askless.runtime.checks import Unit
from askless.runtime.limit import Limit, request_slot, return_slot, try_start

_UNLIMITED = Limit()


async def acall(
    unit: Unit,
    arguments: Sequence[Any],
    gate: AbstractAsyncContextManager[Any],
    cancelled: Callable[[Result], object],
) -> Result:
    """Wait for the unit's limit and the caller's `gate`, and then make the call.

    A call that is cancelled once it has started has still been paid for, so `cancelled` is told.
    """
    limit = unit.limit or _UNLIMITED
    slot, in_own_thread = request_slot(limit), False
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
                    # A thread cannot be stopped, so it keeps its slot until it really ends.
                    in_own_thread = True
                    running = in_thread(unit, arguments, then=lambda: return_slot(limit, slot))
                    result = await asyncio.wrap_future(running)
                    if isawaitable(result.value):
                        return await ainvoke(_same, [result.value])
                    return result
            except TimeoutError:
                return timed_out(unit, limit.timeout or 0)
            except asyncio.CancelledError:
                cancelled(Result(None, None, perf_counter() - start, None))
                raise
    finally:
        if not in_own_thread:
            return_slot(limit, slot)


def _same(awaitable: Awaitable[Any]) -> Awaitable[Any]:
    return awaitable
