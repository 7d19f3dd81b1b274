"""Ways to test concurrency by counting and waiting, so that a busy machine changes nothing."""

import asyncio
import threading
import time
from contextlib import contextmanager

PATIENCE = 20
"""Seconds after which a test that would hang fails instead."""


def run(awaitable):
    return asyncio.run(asyncio.wait_for(awaitable, PATIENCE))


async def collect(stream):
    return [each async for each in stream]


async def turns():
    for _ in range(20):
        await asyncio.sleep(0)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.001)


class Crowd:
    """Functions that return their item, once `until` calls have been running together."""

    def __init__(self, until):
        self.most = self._running = 0
        self._until, self._full, self._lock = until, threading.Event(), threading.Lock()

    def blocking(self, item):
        with self._inside():
            assert self._full.wait(PATIENCE)
            time.sleep(0.002)
        return item

    async def awaited(self, item):
        with self._inside():
            await until(self._full.is_set)
            await asyncio.sleep(0.002)
        return item

    @contextmanager
    def _inside(self):
        with self._lock:
            self._running += 1
            self.most = max(self.most, self._running)
            if self._running >= self._until:
                self._full.set()
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
