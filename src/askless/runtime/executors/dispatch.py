"""Makes the calls that cases ask for on an event loop, and gathers them into shared batches."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from askless.runtime.calls.async_pipeline import acall
from askless.runtime.calls.batch import Batch
from askless.runtime.calls.invoke import Result
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case

_BATCH_WAIT = 0.005  # seconds that a part-filled batch waits for company
_MOST_WAITS = 200  # when more is sure to be on its way

_Waiting = dict[Case, asyncio.Future[Result]]


class Dispatcher:
    """Belongs to one event loop. `busy` says whether more items are about to join the batches."""

    def __init__(
        self, core: Core, concurrency: int | None = None, busy: Callable[[], bool] = lambda: False
    ) -> None:
        self._core = core
        self._gate: AbstractAsyncContextManager[Any] = (
            nullcontext() if concurrency is None else asyncio.Semaphore(concurrency)
        )
        self._busy = busy
        self._waiting: defaultdict[int, _Waiting] = defaultdict(dict)
        self._timers: dict[int, asyncio.TimerHandle] = {}
        self._batches: set[asyncio.Task[None]] = set()
        self.running = 0
        """Calls and batches that are under way."""

    async def advance(self, case: Case) -> None:
        """Make a case's calls in turn, until it has none left."""
        while (unit := case.next_unit()) is not None:
            case.store(unit, await self.fetch(case, unit))

    async def fetch(self, case: Case, unit: int) -> Result:
        """One unit's result for a case, already paid for."""
        function = self._core.program.units[unit]
        if function.batch:
            return await self._join_batch(case, unit, function.batch)

        def pay(result: Result) -> None:
            self._core.pay_together([case], unit, result)

        self.running += 1
        try:
            result = await acall(function, case.arguments(unit), self._gate, pay)
        finally:
            self.running -= 1
        pay(result)
        return result

    async def drain(self) -> None:
        """Wait for the batches whose cases have all been cancelled to wind up."""
        await asyncio.gather(*self._batches, return_exceptions=True)

    async def _join_batch(self, case: Case, unit: int, size: int) -> Result:
        waiting = self._waiting[unit]
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        waiting[case] = future
        if len(waiting) >= size:
            self._send(unit)
        elif unit not in self._timers:
            self._wait(unit, 0)
        try:
            return await future
        finally:
            self._waiting[unit].pop(case, None)
            if not self._waiting[unit]:
                self._stop_timer(unit)

    def _wait(self, unit: int, waits: int) -> None:
        if waits and not (waits < _MOST_WAITS and self._busy()):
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
            case: each for case, each in self._waiting.pop(unit, {}).items() if not each.done()
        }
        if not waiting:
            return
        for case in waiting:
            case.shared.add(unit)
        task = asyncio.create_task(self._call_batch(unit, waiting))
        task.add_done_callback(lambda _: self._core.end_batch(waiting, unit))
        self._batches.add(task)
        task.add_done_callback(self._batches.discard)
        wanted = set(waiting.values())

        def lose_interest(future: asyncio.Future[Result]) -> None:
            wanted.remove(future)
            if not wanted:
                task.cancel()

        for future in waiting.values():
            future.add_done_callback(lose_interest)

    async def _call_batch(self, unit: int, waiting: _Waiting) -> None:
        batch = Batch(self._core, unit, list(waiting))
        function = self._core.program.units[unit]
        self.running += 1
        try:
            while batch.pending:
                batch.accept(await acall(function, batch.arguments(), self._gate, batch.pay))
            for case, future in waiting.items():
                if not future.done():
                    future.set_result(batch.results[case])
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as interruption:  # It would otherwise look like a cancellation.
            for future in waiting.values():
                if not future.done():
                    future.set_exception(interruption)
        finally:
            self.running -= 1
            for future in waiting.values():
                future.cancel()
