"""Calling a user's function, and finding out what the call cost."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from time import perf_counter
from types import FrameType
from typing import Any, NamedTuple

from askless.options import amount

OWN_BILLING = "__askless_billing__"
"""Compiled code cannot afford to open a bill, so it leaves a function under this global name."""

_BILL: ContextVar[list[float]] = ContextVar("askless.bill")


class Result(NamedTuple):
    """What a call gave and took. `charged` is None unless it called `charge`."""

    value: Any
    error: Exception | None
    seconds: float
    charged: float | None
    cut_short: bool = False
    """Whether it was cancelled or timed out, so that its length and its bill were never seen."""

    def share(self, items: int) -> "Result":
        """The same with one item's part of a batch's cost."""
        charged = None if self.charged is None else self.charged / items
        return self._replace(seconds=self.seconds / items, charged=charged)


def invoke(function: Callable[..., Any], arguments: Sequence[Any]) -> Result:
    """Make a call. `KeyboardInterrupt` and cancellation pass straight through."""
    bill: list[float] = []
    token = _BILL.set(bill)
    value = failure = None
    start = perf_counter()
    try:
        value = function(*arguments)
    except Exception as error:
        failure = error
    finally:
        seconds = perf_counter() - start
        _BILL.reset(token)
    return Result(value, failure, seconds, sum(bill) if bill else None)


async def ainvoke(function: Callable[..., Awaitable[Any]], arguments: Sequence[Any]) -> Result:
    """`invoke`, for an async function."""
    bill: list[float] = []
    token = _BILL.set(bill)
    value = failure = None
    start = perf_counter()
    try:
        value = await function(*arguments)
    except Exception as error:
        failure = error
    finally:
        _BILL.reset(token)
    return Result(value, failure, perf_counter() - start, sum(bill) if bill else None)


def charge(cost: float) -> None:
    """Say what the running check or resource really cost, in place of its declared price.

    Several charges in one call add up, and a batch's charge is shared among its items. Outside a
    rule it does nothing, so the function can still be called directly.
    """
    price = amount(cost, "A charge")
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals is not globals():
        if billing := frame.f_globals.get(OWN_BILLING):
            billing(frame.f_locals, price)
            return
        frame = frame.f_back
    _BILL.get([]).append(price)
