"""`Limit`: how many calls may run at once, how often they may start, and how long each may take."""

import threading
import time
from collections import OrderedDict
from concurrent.futures import Future
from typing import Any

from askless.options import positive, whole

_MARGIN = 1.05  # calls that leave evenly do not arrive evenly


class Limit:
    """Shared by every check, rule, thread and event loop that is given it, within one process.

    Args:
        concurrency: The most calls running at once. A batch is one call.
        rate: The most calls to start in a second. They are spaced evenly, with no bursts.
        timeout: The seconds after which a call fails with `TimeoutError`. Waiting is not counted.

    >>> from askless import check
    >>> api = Limit(concurrency=4, rate=50)
    >>> safe, useful = (check(bool, name=name, limit=api) for name in ("safe", "useful"))
    """

    def __init__(
        self,
        concurrency: int | None = None,
        rate: float | None = None,
        timeout: float | None = None,
    ) -> None:
        self.concurrency = None if concurrency is None else whole(concurrency, "concurrency")
        self.rate = None if rate is None else positive(rate, "rate")
        self.timeout = None if timeout is None else positive(timeout, "timeout")
        self._lock = threading.Lock()
        self._running = 0
        self._waiting: OrderedDict[Future[None], None] = OrderedDict()
        self._next_start = 0.0

    def __repr__(self) -> str:
        return f"Limit(concurrency={self.concurrency}, rate={self.rate}, timeout={self.timeout})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Limit, (self.concurrency, self.rate, self.timeout)


def request_slot(limit: Limit) -> Future[None]:
    """A future, because threads and event loops can both wait for one. End with `return_slot`."""
    slot: Future[None] = Future()
    with limit._lock:
        limit._waiting[slot] = None
    _grant(limit)
    return slot


def return_slot(limit: Limit, slot: Future[None]) -> None:
    """Give back a slot, or stop waiting for it."""
    granted = not slot.cancel()
    with limit._lock:
        limit._running -= granted
        limit._waiting.pop(slot, None)
    _grant(limit)


def try_start(limit: Limit) -> float:
    """Zero if a call may start now, or else the seconds to wait before trying again."""
    if limit.rate is None:
        return 0.0
    with limit._lock:
        now = time.monotonic()
        if now < limit._next_start:
            return limit._next_start - now
        # Counting from the real start keeps calls apart after a stall, as booked times would not.
        limit._next_start = now + _MARGIN / limit.rate
        return 0.0


def _grant(limit: Limit) -> None:
    with limit._lock:
        while limit._waiting and limit._running != limit.concurrency:
            if (slot := limit._waiting.popitem(last=False)[0]).set_running_or_notify_cancel():
                limit._running += 1
                slot.set_result(None)
