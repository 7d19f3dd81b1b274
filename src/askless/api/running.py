"""Picks the executor for each way of calling a rule."""

from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from askless.options import whole as whole_number
from askless.reports.progress import table_progress
from askless.runtime.calls.call import Gather
from askless.runtime.calls.limited import require_sync
from askless.runtime.decision import Decision
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.executors.codegen import Mode
from askless.runtime.executors.results import (
    Delivery,
    Give,
    Results,
    async_results,
    give_answer,
    give_decision,
    give_item_if_true,
)
from askless.runtime.executors.rows import RowExecutor
from askless.runtime.items import Items as Table
from askless.runtime.items import at_hand, gathered
from askless.tables.driving import adrive, drive
from askless.tables.session import Leftovers, Session

if TYPE_CHECKING:
    from askless.runtime.executors.frames import Decide
    from askless.runtime.executors.tasks import AsyncExecutor, Items

Given = TypeVar("Given")


class Runner:
    """Runs items through an engine."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.rows = engine, RowExecutor(engine)
        self._leftovers: list[Leftovers] = []

    @cached_property
    def tasks(self) -> "AsyncExecutor":
        from askless.runtime.executors.tasks import AsyncExecutor  # asyncio is slow to import

        return AsyncExecutor(self.engine)

    def decisions(self, items: Any, whole: bool, concurrency: int | None) -> Iterator[Decision]:
        self._begin()
        delivery = Delivery(self.engine, give_decision)

        def decide(items: Iterable[Any], gather: Gather = list) -> Generator[Evaluation]:
            wanted = self._wanted(items, delivery, whole)
            return self._closed(wanted, gather, whole=whole, concurrency=concurrency)

        if _is_frame(items):
            from askless.runtime.executors import frames

            return Results(frames.evaluations(self.engine, items, decide), delivery)
        return Results(decide(items), delivery)

    def map(
        self, items: Iterable[Any], whole: bool, concurrency: int | None
    ) -> Iterator[bool | None]:
        if _is_frame(items):
            raise TypeError("For a dataframe, use rule.mask(frame) or rule.filter(frame).")
        return self._results(items, Mode.MAP, give_answer, whole, concurrency)

    def filter(self, items: Any, whole: bool, concurrency: int | None) -> Any:
        if _is_frame(items):
            from askless.runtime.executors import frames

            self._begin()
            return frames.filtered(self.engine, items, self._general_path(whole, concurrency))
        return self._results(items, Mode.FILTER, give_item_if_true, whole, concurrency)

    def mask(self, frame: Any, whole: bool, concurrency: int | None) -> Any:
        from askless.runtime.executors import frames

        self._begin()
        return frames.mask(self.engine, frame, self._general_path(whole, concurrency))

    def async_results(
        self, items: "Items", give: Give[Given], whole: bool, concurrency: int
    ) -> AsyncGenerator[Given]:
        if _is_frame(items):
            raise TypeError(
                "The async twins take items, not a dataframe. "
                "Use rule.filter(frame, concurrency=16), which also works in a notebook."
            )
        self._begin()
        delivery = Delivery(self.engine, give)
        wanted = self._wanted(items, delivery, whole)
        return async_results(self._aclosed(wanted, whole=whole, concurrency=concurrency), delivery)

    def _begin(self) -> None:
        """In a notebook, a prompt may have been edited since the rule was made."""
        if self.engine.cache:
            self.engine.cache.refuse_edits()

    def _wanted(self, items: Any, delivery: Delivery[Any], whole: bool) -> Any:
        return items if whole and self.engine.policy.auditor else delivery.until_cap(items)

    def _closed(
        self, items: Iterable[Any], gather: Gather = list, *, whole: bool, concurrency: int | None
    ) -> Generator[Evaluation]:
        """Each item's finished evaluation, in order. Raising its failure is left to the caller."""
        engine = self.engine
        if concurrency is not None:
            from askless.runtime.executors.background import read_blocking

            return read_blocking(self._aclosed(items, gather, whole=whole, concurrency=concurrency))
        require_sync(engine.program)
        if whole and engine.policy.auditor:
            return self._whole(at_hand(items), gather)
        evaluations = map(engine.open, items)
        if engine.program.largest_batch:
            return BatchExecutor(engine, gather).run(evaluations)
        return (self.rows.complete(evaluation) for evaluation in evaluations)

    def _aclosed(
        self, items: "Items", gather: Gather = list, *, whole: bool, concurrency: int
    ) -> AsyncGenerator[Evaluation]:
        """The async twin of `_closed`."""
        concurrency = whole_number(concurrency, "concurrency")
        if not (whole and self.engine.policy.auditor):
            return self.tasks.stream(items, concurrency, gather)
        table = at_hand(items) if isinstance(items, Iterable) else items
        return self._awhole(table, concurrency, gather)

    def _whole(self, items: Table, gather: Gather) -> Generator[Evaluation]:
        with table_progress() as progress:
            session = Session(self.engine, items, self._leftovers, progress)
            drive(self.engine, session.rounds(), gather)
        yield from session.finished()

    async def _awhole(
        self, items: Table | AsyncIterable[Any], concurrency: int, gather: Gather
    ) -> AsyncGenerator[Evaluation]:
        items = items if isinstance(items, Table) else await gathered(items)
        with table_progress() as progress:
            session = Session(self.engine, items, self._leftovers, progress, concurrency)
            await adrive(self.tasks, session.rounds(), gather, concurrency)
        for evaluation in session.finished():
            yield evaluation

    def _results(
        self,
        items: Iterable[Any],
        mode: Mode,
        give: Give[Given],
        whole: bool,
        concurrency: int | None,
    ) -> Iterator[Given]:
        self._begin()
        engine = self.engine
        if (
            engine.program.largest_batch
            or engine.stops_at_cap
            or self._general_path(whole, concurrency)
        ):
            delivery = Delivery(engine, give)
            wanted = self._wanted(items, delivery, whole)
            return Results(self._closed(wanted, whole=whole, concurrency=concurrency), delivery)
        require_sync(self.engine.program)
        return self.rows.stream(items, mode)

    def _general_path(self, whole: bool, concurrency: int | None) -> "Decide | None":
        """How to decide items, if the options rule out the fast paths."""
        if concurrency is None and not (whole and self.engine.policy.auditor):
            return None
        return partial(self._closed, whole=whole, concurrency=concurrency)


def _is_frame(items: object) -> bool:
    """Asked of the type, so that it needs no dataframe library and runs no lazy query."""
    if not hasattr(type(items), "columns"):
        return False
    if type(items).__name__ == "RecordBatch":  # It would be read as a list of its columns.
        raise TypeError("Make the record batch a dataframe first, with pyarrow.table(batch).")
    import narwhals

    wrapped = narwhals.from_native(items, pass_through=True)
    return isinstance(wrapped, narwhals.DataFrame | narwhals.LazyFrame)
