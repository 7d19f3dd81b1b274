"""Queues that threads and event loops can share: for a slot, and for the time to start."""

import asyncio
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

_MARGIN = 1.05  # calls that leave evenly do not arrive evenly
_CATCH_UP = 0.02  # seconds; less than the margin, so that no second holds more than the rate
_SHORTEST_SLEEP = 0.002  # so that at a high rate one sleep serves many calls

Wake = Callable[[], None]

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
        granted = slot is _FREE or not slot.cancel()
        with self._lock:
            self._free += granted
            self._waiting.pop(slot, None)
            while self._free and self._waiting:
                first, _ = self._waiting.popitem(last=False)
                if first.set_running_or_notify_cancel():
                    self._free -= 1
                    first.set_result(None)


class Pace:
    """Spaces the starts of calls.

    One waiter watches the clock, and then wakes all whose time has come. Each still takes its own
    start, so one that is slow to wake cannot bunch up with later calls.
    """

    def __init__(self, rate: float | None) -> None:
        self._interval = 0.0 if rate is None else _MARGIN / rate
        self._lock = threading.Lock()
        self._next_start = -math.inf
        self._queue: OrderedDict[Wake, None] = OrderedDict()
        self._awake = 0  # callers that are past the queue, and have not yet started

    def pause(self, seconds: float) -> None:
        """Let no call start for a while."""
        with self._lock:
            self._next_start = max(self._next_start, time.monotonic() + seconds)

    def wait(self) -> None:
        """Return when a call may start."""
        if self._is_idle():
            return
        turn = threading.Lock()
        turn.acquire()
        # The tasks of an event loop that this call is blocking would never take their turns.
        is_queued = self._join(wake := turn.release, may_queue=running_loop() is None)
        try:
            if is_queued:
                turn.acquire()
            while delay := self._try_start():
                time.sleep(delay)
        finally:
            self._leave(wake)

    async def await_turn(self) -> None:
        """`wait`, on an event loop."""
        if self._is_idle():
            return
        turn = asyncio.get_running_loop().create_future()
        is_queued = self._join(wake := partial(_resolve, turn))
        try:
            if is_queued:
                await turn
            while delay := self._try_start():
                await asyncio.sleep(delay)
        finally:
            self._leave(wake)

    def _is_idle(self) -> bool:
        """Whether there is neither a rate nor a pause to keep to."""
        return not self._interval and self._next_start + _CATCH_UP < time.monotonic()

    def _join(self, wake: Wake, may_queue: bool = True) -> bool:
        """Whether the caller must wait to be woken. Always end with `_leave`."""
        with self._lock:
            if may_queue and (self._queue or self._awake >= self._room()):
                self._queue[wake] = None
                return True
            self._awake += 1
            return False

    def _leave(self, wake: Wake) -> None:
        with self._lock:
            if wake in self._queue:
                del self._queue[wake]
            else:
                self._awake -= 1
            room = self._room() if self._queue else 0
            while self._queue and self._awake < room:
                self._awake += 1
                self._queue.popitem(last=False)[0]()

    def _room(self) -> float:
        """How many callers should be awake: those that could start now, or one for the clock."""
        late = min(time.monotonic() - self._next_start, _CATCH_UP)
        if late < 0:
            return 1
        return 1 + late // self._interval if self._interval else math.inf

    def _try_start(self) -> float:
        """Zero if a call may start now, or else the seconds to wait before trying again."""
        with self._lock:
            now = time.monotonic()
            late = now - self._next_start
            if late < 0:
                return max(-late, _SHORTEST_SLEEP)
            # Every sleep runs a little over, which is made up. An idle gap earns no burst.
            if late >= _CATCH_UP:
                self._next_start = now - _CATCH_UP if self._queue or self._awake > 1 else now
            self._next_start += self._interval
            return 0.0


class TokenRate:
    """Spaces calls by their size."""

    def __init__(self, per_minute: float | None) -> None:
        self._interval = 0.0 if per_minute is None else _MARGIN * 60 / per_minute
        self._lock, self._free_at = threading.Lock(), -math.inf

    def take(self, tokens: float) -> float:
        """Count some tokens, and return the seconds to wait before using them."""
        with self._lock:
            start = max(self._free_at, now := time.monotonic())
            self._free_at = start + tokens * self._interval
            return start - now


def _resolve(turn: asyncio.Future[None]) -> None:
    """Wake a task, from any thread."""
    if turn.done():
        return
    if turn.get_loop() is running_loop():
        turn.set_result(None)
    else:
        with suppress(RuntimeError):  # Its loop is closed.
            turn.get_loop().call_soon_threadsafe(_resolve, turn)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
