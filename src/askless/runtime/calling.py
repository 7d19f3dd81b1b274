"""Makes one call from ordinary code, within its unit's `Limit`."""

import contextvars
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from inspect import iscoroutine
from typing import Any

from askless.runtime.billing import Result, invoke
from askless.runtime.checks import Unit
from askless.runtime.limit import request_slot, return_slot, try_start
from askless.runtime.program import Program


def call(unit: Unit, arguments: Sequence[Any]) -> Result:
    result = invoke(unit.function, arguments) if unit.limit is None else _limited(unit, arguments)
    if iscoroutine(result.value):
        result.value.close()
        raise _needs_async(unit)
    return result


def require_sync(program: Program) -> None:
    if program.async_unit is not None:
        raise _needs_async(program.async_unit)


def _needs_async(unit: Unit) -> TypeError:
    return TypeError(
        f'"{unit.name}" is async, so use the async twin: await rule.adecide(item), or '
        "async for over rule.amap(items), rule.afilter(items) or rule.adecisions(items)."
    )


def timed_out(unit: Unit, seconds: float) -> Result:
    return Result(None, TimeoutError(f'"{unit.name}" took over {seconds:g} s.'), seconds, None)


def in_thread(unit: Unit, arguments: Sequence[Any], then: Callable[[], None]) -> Future[Result]:
    """Start a call that can be walked away from. A pool would wait for a hung one at exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(invoke(unit.function, arguments))
        except BaseException as interruption:
            future.set_exception(interruption)
        finally:
            then()

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return future


def _limited(unit: Unit, arguments: Sequence[Any]) -> Result:
    limit = unit.limit
    assert limit is not None
    slot, running = request_slot(limit), None
    try:
        slot.result()
        while delay := try_start(limit):
            time.sleep(delay)
        if limit.timeout is None:
            return invoke(unit.function, arguments)
        # A thread cannot be stopped, so it keeps its slot until it really ends.
        running = in_thread(unit, arguments, then=lambda: return_slot(limit, slot))
        try:
            return running.result(limit.timeout)
        except TimeoutError:
            return timed_out(unit, limit.timeout)
    finally:
        if running is None:
            return_slot(limit, slot)
