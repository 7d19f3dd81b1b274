"""The async executor: a task for each item."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from askless.options import whole
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.batches import window
from askless.runtime.executors.deadline import race
from askless.runtime.executors.dispatch import Dispatcher

Items = Iterable[Any] | AsyncIterable[Any]
Given = TypeVar("Given")

_BUFFER = 16  # items open for each call that may run, so that one slow item does not stall the rest


class Tasks:
    """Concurrent single decisions on one event loop share a dispatcher, and so share batches."""

    def __init__(self, core: Core) -> None:
        self._core = core
        # A dispatcher lasts only while it is in use, so that it never keeps a closed loop alive.
        self._dispatchers: WeakValueDictionary[asyncio.AbstractEventLoop, Dispatcher]
        self._dispatchers = WeakValueDictionary()

    async def finish(self, case: Case, deadline: float | None) -> Case:
        core, loop = self._core, asyncio.get_running_loop()
        if (dispatcher := self._dispatchers.get(loop)) is None:
            dispatcher = self._dispatchers[loop] = Dispatcher(core)
        start = loop.time()
        try:
            while True:
                if deadline is None:
                    await dispatcher.advance(case)
                else:
                    await race(core, dispatcher, case, deadline, start + deadline)
                if core.close(case):
                    return case
        except BaseException:
            core.abandon(case)
            raise

    def stream(
        self, items: Items, concurrency: int, give: Callable[[Case], list[Given]]
    ) -> AsyncGenerator[Given]:
        """What `give` makes of each finished case, in input order."""
        return _Stream(self._core, items, whole(concurrency, "concurrency")).run(give)


class _Stream:
    """Reads ahead as far as its window allows, and closes cases in the order that they came."""

    def __init__(self, core: Core, items: Items, concurrency: int) -> None:
        self._core, self._items, self._concurrency = core, items, concurrency
        self._dispatcher = Dispatcher(core, concurrency, self._busy)
        self._open: deque[tuple[Case, asyncio.Task[None]]] = deque()
        self._arrived, self._room = asyncio.Event(), asyncio.Event()
        self._last_arrival = 0.0

    async def run(self, give: Callable[[Case], list[Given]]) -> AsyncGenerator[Given]:
        core = self._core
        reader = asyncio.create_task(self._read())
        reader.add_done_callback(lambda _: self._arrived.set())
        try:
            while self._open or not reader.done():
                if not self._open:
                    self._arrived.clear()
                    await self._arrived.wait()
                    continue
                case, task = self._open[0]
                await task
                while not core.close(case):
                    await self._dispatcher.advance(case)
                self._open.popleft()
                self._room.set()
                for given in give(case):
                    yield given
            reader.result()
        finally:
            tasks = [reader, *(task for _, task in self._open)]
            for task in tasks:
                task.cancel()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
                await self._dispatcher.drain()
            finally:
                for case, _ in self._open:
                    core.abandon(case)

    async def _read(self) -> None:
        """In a task of its own, so that a slow input never holds back a finished answer."""
        loop = asyncio.get_running_loop()
        async with aclosing(_each(self._items)) as items:
            async for item in items:
                case = self._core.open(item)
                self._open.append((case, asyncio.create_task(self._dispatcher.advance(case))))
                self._last_arrival = loop.time()
                self._arrived.set()
                if len(self._open) % 64 == 0:
                    await asyncio.sleep(0)
                while len(self._open) >= self._window():
                    self._room.clear()
                    await self._room.wait()

    def _window(self) -> int:
        buffer = min(self._concurrency + 3 * self._core.experience, _BUFFER * self._concurrency)
        return window(self._core, least=buffer)

    def _busy(self) -> bool:
        just_read = asyncio.get_running_loop().time() - self._last_arrival < 0.005
        return just_read or self._dispatcher.running > 0


async def _each(items: Items) -> AsyncGenerator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
