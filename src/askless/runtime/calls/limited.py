"""Invokes a user's function from ordinary code, within its `Limit`."""

import contextvars
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from inspect import isawaitable, iscoroutine
from typing import Any

from askless.runtime.calls.attempts import Attempts, Renew
from askless.runtime.calls.invoke import Result, invoke
from askless.runtime.calls.waiting import Slot
from askless.runtime.checks import Check, Unit
from askless.runtime.limit import Limit
from askless.runtime.program import Program


def invoke_limited(unit: Unit, arguments: Sequence[Any], renew: Renew) -> Result:
    """Invoke a function once its `Limit` allows, and again if that retries its failure."""
    limit = unit.limit
    result = _invoke(unit, arguments) if limit is None else _limited(unit, arguments, limit, renew)
    if type(result.value) is not bool:
        refuse_awaitable(unit, result.value)
    return result


def refuse_awaitable(unit: Unit, value: object) -> None:
    """Ordinary code cannot await. A resource may still hand its checks a future to wait on."""
    if iscoroutine(value):
        value.close()
        raise _needs_async(unit)
    if isinstance(unit, Check) and isawaitable(value):
        raise _needs_async(unit)


def require_sync(program: Program) -> None:
    if program.async_unit is not None:
        raise _needs_async(program.async_unit)


def timed_out(unit: Unit, seconds: float) -> Result:
    error = TimeoutError(f'"{unit.name}" took over {seconds:g} s.')
    return Result(error=error, seconds=seconds, cut_short=True)


def in_thread(unit: Unit, arguments: Sequence[Any]) -> Future[Result]:
    """Start a call that can be abandoned. A thread pool would wait for a hung one at exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(_invoke(unit, arguments))
        except BaseException as interruption:
            future.set_exception(interruption)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return future


def release(limit: Limit, slot: Slot, thread: Future[Result] | None) -> None:
    """Give back a slot. A thread cannot be stopped, so it keeps its slot until it really ends."""
    if thread is None:
        limit._slots.release(slot)
    else:
        thread.add_done_callback(lambda _: limit._slots.release(slot))


def _needs_async(unit: Unit) -> TypeError:
    return TypeError(
        f'"{unit.name}" is async, so use the async twin: await rule.adecide(item), or '
        "async for over rule.amap(items), rule.afilter(items) or rule.adecisions(items). "
        "From ordinary code, give concurrency= to map, filter, mask or decisions."
    )


def _invoke(unit: Unit, arguments: Sequence[Any]) -> Result:
    if not unit.batch:
        return invoke(unit.function, arguments)

    def eagerly(*given: Any) -> Any:
        """A generator's work belongs to the call: to its time, its bill and its limit."""
        returned = unit.function(*given)
        return list(returned) if isinstance(returned, Iterator) else returned

    return invoke(eagerly, arguments)


def _limited(unit: Unit, arguments: Sequence[Any], limit: Limit, renew: Renew) -> Result:
    attempts = Attempts(limit, unit.service, renew)
    while True:
        slot, thread = limit._slots.request(), None
        try:
            slot.result()
            if pause := attempts.wait_for_tokens(arguments[0]):
                time.sleep(pause)
            limit._pace.wait()
            if limit.timeout is None:
                attempts.add(_invoke(unit, arguments))
            else:
                thread = in_thread(unit, arguments)
                attempts.add(_result_within(unit, thread, limit.timeout))
        finally:
            release(limit, slot, thread)
        if attempts.backoff is None:
            return attempts.total()
        time.sleep(attempts.backoff)


def _result_within(unit: Unit, thread: Future[Result], seconds: float) -> Result:
    try:
        return thread.result(seconds)
    except TimeoutError:
        return timed_out(unit, seconds)
