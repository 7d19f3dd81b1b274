"""Calling a user's function, and finding out what the call cost."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from time import perf_counter
from types import FrameType
from typing import Any, NamedTuple

from askless.options import amount

OWN_BILLING = "__askless_billing__"
"""Compiled code sets no context variable. It takes charges through a global of this name."""

_BILL: ContextVar[list[float]] = ContextVar("askless.bill")


class Result(NamedTuple):
    """What a call gave and took."""

    value: Any = None
    error: Exception | None = None
    seconds: float | None = None
    """None for a call made by compiled code, which reads no clock."""
    charged: float | None = None
    """None unless it called `charge`."""
    cut_short: bool = False
    """Whether it was cancelled or timed out, so that its length and its bill were never seen."""


UNTIMED = Result()
"""A successful call by compiled code. It is counted at its usual cost."""
REFUSED = Result(cut_short=True)
"""Stands for a call that was not made, because it would have passed the spending cap."""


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

    Args:
        cost: The amount, in the unit of the rule's prices.

    >>> import askless
    >>> @askless.check(cost=0.01)
    ... def polite(text):
    ...     askless.charge(0.002 * len(text.split()))
    ...     return "please" in text
    >>> askless.Rule(polite).decide("tea, please").cost
    0.004
    """
    price = amount(cost, "A charge")
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals is not globals():
        if billing := frame.f_globals.get(OWN_BILLING):
            billing(frame.f_locals, price)
            return
        frame = frame.f_back
    _BILL.get([]).append(price)
