"""Picks the executor for each way of calling a rule."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from contextlib import aclosing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from askless.options import whole as whole_number
from askless.reports.progress import table_progress
from askless.runtime.calls.call import Gather
from askless.runtime.calls.limited import require_sync
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.executors.rows import RowExecutor
from askless.runtime.executors.whole import at_hand, decide_whole

if TYPE_CHECKING:
    from askless.runtime.executors.tasks import AsyncExecutor, Items

Given = TypeVar("Given")


class Runner:
    """Runs items through an engine.

    Args:
        copy: Makes an engine that knows what this one does, with a new ledger.
    """

    def __init__(self, engine: Engine, copy: Callable[[], Engine]) -> None:
        self.engine, self.rows = engine, RowExecutor(engine)
        self._copy = copy

    @cached_property
    def tasks(self) -> "AsyncExecutor":
        from askless.runtime.executors.tasks import AsyncExecutor  # asyncio is slow to import

        return AsyncExecutor(self.engine)

    def closed(
        self, items: Iterable[Any], gather: Gather = list, *, whole: bool, concurrency: int | None
    ) -> Generator[Evaluation]:
        """Each item's finished evaluation, in order. Raising its failure is left to the caller."""
        engine = self.engine
        if concurrency is not None:
            from askless.runtime.executors.background import read_blocking

            return read_blocking(self.aclosed(items, gather, whole=whole, concurrency=concurrency))
        require_sync(engine.program)
        if whole and engine.policy.auditor:
            return self._whole(at_hand(items), gather)
        evaluations = map(engine.open, items)
        if engine.program.largest_batch:
            return BatchExecutor(engine, gather).run(evaluations)
        return (self.rows.complete(evaluation) for evaluation in evaluations)

    def aclosed(
        self, items: "Items", gather: Gather = list, *, whole: bool, concurrency: int
    ) -> AsyncGenerator[Evaluation]:
        """The async twin of `closed`."""
        concurrency = whole_number(concurrency, "concurrency")
        if not (whole and self.engine.policy.auditor):
            return self.tasks.stream(items, concurrency, gather)
        if isinstance(items, Iterable):
            items = at_hand(items)
        if self.engine.policy.stand_in:
            return self.tasks.whole(items, concurrency, gather, table_progress)
        return self._stream_on_new_ledger(items, concurrency, gather)

    def _whole(self, items: Any, gather: Gather) -> Generator[Evaluation]:
        if self.engine.policy.stand_in:
            with table_progress() as progress:
                finished = decide_whole(self.engine, items, progress, gather)
            yield from finished
        else:
            with self._new_ledger() as runner:
                yield from runner.closed(items, gather, whole=False, concurrency=None)

    async def _stream_on_new_ledger(
        self, items: "Items", concurrency: int, gather: Gather
    ) -> AsyncGenerator[Evaluation]:
        with self._new_ledger() as runner:
            async with aclosing(runner.tasks.stream(items, concurrency, gather)) as closed:
                async for evaluation in closed:
                    yield evaluation

    @contextmanager
    def _new_ledger(self) -> Iterator["Runner"]:
        """Without features a table runs as a stream, which must earn its own budget."""
        engine = self._copy()
        try:
            yield Runner(engine, self._copy)
        finally:
            self.engine.absorb(engine.state(), ledgers=engine.summary().ledgers[0])
