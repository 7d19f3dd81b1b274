"""The async executor: a task for each item."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable
from contextlib import aclosing
from typing import Any
from weakref import WeakValueDictionary

from askless.runtime.calls.call import Gather
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import window
from askless.runtime.executors.deadline import race
from askless.runtime.executors.dispatch import Dispatcher

Stream = Iterable[Any] | AsyncIterable[Any]

_BUFFER = 16  # items open for each call that may run, so that one slow item does not stall the rest


class AsyncExecutor:
    """Concurrent single decisions on one event loop share a dispatcher, and so share batches."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # A dispatcher lasts only while it is in use, so that it never keeps a closed loop alive.
        self._dispatchers: WeakValueDictionary[asyncio.AbstractEventLoop, Dispatcher]
        self._dispatchers = WeakValueDictionary()

    async def finish(self, evaluation: Evaluation, deadline: float | None) -> Evaluation:
        engine, loop = self._engine, asyncio.get_running_loop()
        if (dispatcher := self._dispatchers.get(loop)) is None:
            dispatcher = self._dispatchers[loop] = Dispatcher(engine)
        evaluation.is_next = True
        try:
            if deadline is None:
                await dispatcher.advance(evaluation)
            else:
                await race(engine, dispatcher, evaluation, deadline)
        except BaseException:
            engine.abandon(evaluation)
            raise
        engine.close(evaluation)
        return engine.checked_alone(evaluation)

    def stream(
        self, items: Stream, concurrency: int, gather: Gather = list
    ) -> AsyncGenerator[Evaluation]:
        """Each item once it is closed, in order. Raising its failure is left to the caller."""
        return _Window(self._engine, items, concurrency, gather, self._engine.open).run()

    async def advance(
        self, evaluations: Iterable[Evaluation], concurrency: int, gather: Gather
    ) -> None:
        """Carry out a round of a whole table."""
        async for _ in _Window(self._engine, evaluations, concurrency, gather, lambda x: x).run():
            pass


class _Window:
    """Reads ahead as far as its window allows, and closes items in the order that they came."""

    def __init__(
        self,
        engine: Engine,
        items: Stream,
        concurrency: int,
        gather: Gather,
        start: Callable[[Any], Evaluation],
    ) -> None:
        self._engine, self._items, self._concurrency = engine, items, concurrency
        self._evaluation_of = start
        self._dispatcher = Dispatcher(engine, concurrency, self._busy, gather)
        self._open: deque[tuple[Evaluation, asyncio.Task[None]]] = deque()
        self._arrived, self._room = asyncio.Event(), asyncio.Event()
        self._last_arrival = 0.0

    async def run(self) -> AsyncGenerator[Evaluation]:
        engine = self._engine
        reader = asyncio.create_task(self._read())
        reader.add_done_callback(lambda _: self._arrived.set())
        try:
            while self._open or not reader.done():
                if not self._open:
                    self._arrived.clear()
                    await self._arrived.wait()
                    continue
                evaluation, task = self._open[0]
                # Cancelled alone, its call would free a slot for another to start in.
                await asyncio.shield(task)
                evaluation.is_next = True
                if engine.next_unit(evaluation) is not None:
                    self._resume_declined()
                    continue
                engine.close(evaluation)
                self._open.popleft()
                self._room.set()
                yield evaluation
            reader.result()
        finally:
            tasks = [reader, *(task for _, task in self._open)]
            for task in tasks:
                task.cancel()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
                await self._dispatcher.drain()
            finally:
                for evaluation, _ in self._open:
                    engine.abandon(evaluation)

    def _resume_declined(self) -> None:
        """The ledger has refused a shortcut, so it and some behind it need calls after all."""
        self._open = deque(
            (evaluation, self._start(evaluation) if _succeeded(task) else task)
            for evaluation, task in self._open
        )

    def _start(self, evaluation: Evaluation) -> asyncio.Task[None]:
        return asyncio.create_task(self._dispatcher.advance(evaluation))

    async def _read(self) -> None:
        """In a task of its own, so that a slow input never holds back a finished answer."""
        loop = asyncio.get_running_loop()
        async with aclosing(_each(self._items)) as items:
            async for item in items:
                evaluation = self._evaluation_of(item)
                self._open.append((evaluation, self._start(evaluation)))
                self._last_arrival = loop.time()
                self._arrived.set()
                if len(self._open) % 64 == 0:
                    await asyncio.sleep(0)
                while len(self._open) >= self._window():
                    self._room.clear()
                    await self._room.wait()

    def _window(self) -> int:
        buffer = min(
            self._concurrency + 3 * self._engine.accounts.items_seen, _BUFFER * self._concurrency
        )
        return window(self._engine, least=buffer, needed=2 * self._concurrency)

    def _busy(self) -> bool:
        just_read = asyncio.get_running_loop().time() - self._last_arrival < 0.005
        return just_read or self._dispatcher.running > 0


def _succeeded(task: asyncio.Task[None]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None


async def _each(items: Stream) -> AsyncGenerator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item
