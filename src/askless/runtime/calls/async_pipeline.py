"""Makes one call from an event loop, which it never blocks."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from inspect import isawaitable
from time import perf_counter
from typing import Any

from askless.runtime.calls.invoke import Result, ainvoke
from askless.runtime.calls.pipeline import in_thread, release, timed_out
from askless.runtime.checks import Unit
from askless.runtime.limit import Limit, request_slot, try_start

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
            except asyncio.CancelledError:
                cancelled(Result(None, None, perf_counter() - start, None, cut_short=True))
                raise
    finally:
        release(limit, slot, thread)


async def _awaited(begun: Result) -> Result:
    """The rest of a call to a plain function that returned an awaitable, as a lambda may."""
    rest = await ainvoke(lambda: begun.value, [])
    charges = [each.charged for each in (begun, rest) if each.charged is not None]
    charged = sum(charges) if charges else None
    return rest._replace(seconds=begun.seconds + rest.seconds, charged=charged)
