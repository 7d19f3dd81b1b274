"""Makes the calls that items need on an event loop, and gathers them into shared batches."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext

from askless.runtime.calls.async_limited import Gate
from askless.runtime.calls.async_pipeline import amake
from askless.runtime.calls.call import Call, Gather
from askless.runtime.calls.invoke import Result
from askless.runtime.calls.pipeline import call_for, make
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

_BATCH_WAIT = 0.005  # seconds to wait for a batch to fill
_MAX_WAITS = 200  # when more items are sure to be on their way
_MAX_THREADS = 64  # for sync functions, where no concurrency is given

_Waiting = dict[Evaluation, asyncio.Future[Result]]


class Dispatcher:
    """Belongs to one event loop. `busy` says whether more items are about to join the batches."""

    def __init__(
        self,
        engine: Engine,
        concurrency: int | None = None,
        busy: Callable[[], bool] = lambda: False,
        gather: Gather = list,
    ) -> None:
        self._engine = engine
        self._shared_gate = None if concurrency is None else asyncio.Semaphore(concurrency)
        self._threads = asyncio.Semaphore(_MAX_THREADS)
        self._busy, self._gather = busy, gather
        self._waiting: defaultdict[int, _Waiting] = defaultdict(dict)
        self._timers: dict[int, asyncio.TimerHandle] = {}
        self._batches: set[asyncio.Task[None]] = set()
        self.running = 0
        """Calls and batches that are under way."""

    async def advance(self, evaluation: Evaluation) -> None:
        """Make an item's calls in turn, until it has none left."""
        while (unit := self._engine.next_unit(evaluation)) is not None:
            evaluation.store(unit, await self.fetch(evaluation, unit))

    async def fetch(self, evaluation: Evaluation, unit: int) -> Result:
        """One unit's result for an item, already paid for."""
        function = self._engine.program.units[unit]
        if function.batch:
            return await self._join_batch(evaluation, unit, function.batch)

        call = Call(self._engine, unit, (evaluation,))
        if unit == self._engine.program.reader_unit:  # Our own code, too quick for a thread.
            make(call)
        else:
            await self._make(call)
        return call.results[evaluation]

    async def drain(self) -> None:
        """Wait for the batches whose items have all been cancelled to wind up."""
        await asyncio.gather(*self._batches, return_exceptions=True)

    async def _make(self, call: Call) -> None:
        function = call.function
        needs_no_bound = function.is_async or (function.limit and function.limit.concurrency)
        gate: Gate = self._shared_gate or (nullcontext() if needs_no_bound else self._threads)
        self.running += 1
        try:
            await amake(call, gate)
        finally:
            self.running -= 1

    async def _join_batch(self, evaluation: Evaluation, unit: int, size: int) -> Result:
        waiting = self._waiting[unit]
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        waiting[evaluation] = future
        if len(waiting) >= size:
            self._send(unit)
        elif unit not in self._timers:
            self._wait(unit, 0)
        try:
            return await future
        finally:
            self._waiting[unit].pop(evaluation, None)
            if not self._waiting[unit]:
                self._stop_timer(unit)

    def _wait(self, unit: int, waits: int) -> None:
        may_wait = waits < _MAX_WAITS or self._engine.program.units[unit].service.queue
        if waits and not (may_wait and self._busy()):
            self._send(unit)
        else:
            loop = asyncio.get_running_loop()
            self._timers[unit] = loop.call_later(_BATCH_WAIT, self._wait, unit, waits + 1)

    def _stop_timer(self, unit: int) -> None:
        if timer := self._timers.pop(unit, None):
            timer.cancel()

    def _send(self, unit: int) -> None:
        self._stop_timer(unit)
        waiting = {
            evaluation: each
            for evaluation, each in self._waiting.pop(unit, {}).items()
            if not each.done()
        }
        if not waiting:
            return
        task = asyncio.create_task(self._call_batch(unit, waiting))
        self._batches.add(task)
        task.add_done_callback(self._batches.discard)
        wanted = set(waiting.values())

        def cancel_if_unwanted(future: asyncio.Future[Result]) -> None:
            wanted.remove(future)
            if not wanted:
                task.cancel()

        for future in waiting.values():
            future.add_done_callback(cancel_if_unwanted)

    async def _call_batch(self, unit: int, waiting: _Waiting) -> None:
        batch = call_for(self._engine, unit, list(waiting), self._gather)
        try:
            await self._make(batch)
            for evaluation, future in waiting.items():
                if not future.done():
                    future.set_result(batch.results[evaluation])
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as interruption:  # It would otherwise look like a cancellation.
            for future in waiting.values():
                if not future.done():
                    future.set_exception(interruption)
        finally:
            for future in waiting.values():
                future.cancel()
