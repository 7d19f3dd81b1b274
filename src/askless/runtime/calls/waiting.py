"""Queues that threads and event loops can share: for a slot, and for the time to start."""

import asyncio
import math
import threading
import time
from collections import OrderedDict
from concurrent.futures import Future

_MARGIN = 1.05  # calls that leave evenly do not arrive evenly
_CATCH_UP = 0.02  # seconds; less than the margin, so that no second holds more than the rate

Slot = Future[None]
"""A future, because threads and event loops can both wait for one."""

_FREE: Slot = Future()
_FREE.set_result(None)


class Slots:
    """A semaphore that serves in order, and wakes one waiter for each slot that comes back."""

    def __init__(self, count: int | None) -> None:
        self._free = math.inf if count is None else count
        self._lock = threading.Lock()
        self._waiting: OrderedDict[Slot, None] = OrderedDict()

    def request(self) -> Slot:
        """Join the queue. Always end with `release`."""
        with self._lock:
            if self._free:
                self._free -= 1
                return _FREE
            slot: Slot = Future()
            self._waiting[slot] = None
            return slot

    def release(self, slot: Slot) -> None:
        """Give back a slot, or stop waiting for it."""
        granted = not slot.cancel()
        with self._lock:
            self._free += granted
            self._waiting.pop(slot, None)
            while self._free and self._waiting:
                first, _ = self._waiting.popitem(last=False)
                if first.set_running_or_notify_cancel():
                    self._free -= 1
                    first.set_result(None)


class Pace:
    """Spaces the starts of calls. Only the first in the queue watches the clock."""

    def __init__(self, rate: float | None) -> None:
        self._interval = 0.0 if rate is None else _MARGIN / rate
        self._front = Slots(1)
        self._lock = threading.Lock()
        self._next_start = -math.inf

    def pause(self, seconds: float) -> None:
        """Let no call start for a while."""
        with self._lock:
            self._next_start = max(self._next_start, time.monotonic() + seconds)

    def wait(self) -> None:
        """Return when a call may start."""
        if self._is_idle():
            return
        turn = self._front.request()
        try:
            # The tasks of an event loop that this call is blocking would never take their turns.
            if not turn.done() and not _in_event_loop():
                turn.result()
            while delay := self._try_start():
                time.sleep(delay)
        finally:
            self._front.release(turn)

    async def await_turn(self) -> None:
        """`wait`, on an event loop."""
        if self._is_idle():
            return
        turn = self._front.request()
        try:
            if not turn.done():
                await asyncio.wrap_future(turn)
            while delay := self._try_start():
                await asyncio.sleep(delay)
        finally:
            self._front.release(turn)

    def _is_idle(self) -> bool:
        """Whether there is neither a rate nor a pause to keep to."""
        return not self._interval and self._next_start + _CATCH_UP < time.monotonic()

    def _try_start(self) -> float:
        """Zero if a call may start now, or else the seconds to wait before trying again."""
        with self._lock:
            now = time.monotonic()
            late = now - self._next_start
            if late < 0:
                return -late
            # Every sleep runs a little over, which is made up. A longer gap earns no burst.
            self._next_start = (self._next_start if late < _CATCH_UP else now) + self._interval
            return 0.0


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
