"""Picks the executor for each way of calling a rule."""

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from askless.errors import InputError
from askless.options import whole as whole_number
from askless.reports.progress import Spent, table_progress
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
from askless.runtime.items import Items, at_hand, gathered
from askless.tables.buying import Buyer, Progress, Rounds
from askless.tables.delivery import Decided, finished, first_failure, ledger_summary
from askless.tables.driving import adrive, drive
from askless.tables.goals.deciding import decide_all
from askless.tables.goals.exporting import Exported, Lesson, export, lesson_of
from askless.tables.questions import Question
from askless.tables.session import Goal, Keepsakes, Session
from askless.tables.table import Status, Table

if TYPE_CHECKING:
    from askless.runtime.executors.frames import Decide
    from askless.runtime.executors.tasks import AsyncExecutor, Stream
    from askless.tables.distributed.crew import Crew

Given = TypeVar("Given")

CONCURRENCY = 16
"""How many calls an async rule has running at once, unless it is told."""


class Runner:
    """Runs items through an engine."""

    def __init__(self, engine: Engine, question: Callable[[], Question]) -> None:
        self.engine, self.rows = engine, RowExecutor(engine)
        self.keepsakes, self.question = Keepsakes(), question
        self.crew: Crew | None = None
        """The workers that make a whole table's calls, if this process does not."""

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

        if is_frame(items):
            from askless.runtime.executors import frames

            return Results(frames.evaluations(self.engine, items, decide), delivery)
        return Results(decide(items), delivery)

    def map(
        self, items: Iterable[Any], whole: bool, concurrency: int | None
    ) -> Iterator[bool | None]:
        if is_frame(items):
            raise TypeError("For a dataframe, use rule.mask(frame) or rule.filter(frame).")
        return self._results(items, Mode.MAP, give_answer, whole, concurrency)

    def filter(self, items: Any, whole: bool, concurrency: int | None) -> Any:
        if is_frame(items):
            from askless.runtime.executors import frames

            self._begin()
            return frames.filtered(self.engine, items, self._general_path(whole, concurrency))
        return self._results(items, Mode.FILTER, give_item_if_true, whole, concurrency)

    def mask(self, frame: Any, whole: bool, concurrency: int | None) -> Any:
        from askless.runtime.executors import frames

        self._begin()
        return frames.mask(self.engine, frame, self._general_path(whole, concurrency))

    def async_results(
        self, items: "Stream", give: Give[Given], whole: bool, concurrency: int
    ) -> AsyncGenerator[Given]:
        if is_frame(items):
            raise TypeError(
                "The async twins take items, not a dataframe. "
                "Use rule.filter(frame, concurrency=16), which also works in a notebook."
            )
        self._begin()
        delivery = Delivery(self.engine, give)
        wanted = self._wanted(items, delivery, whole)
        return async_results(self._aclosed(wanted, whole=whole, concurrency=concurrency), delivery)

    def pursue(self, goal: Goal[Given], items: Any, concurrency: int | None) -> tuple[Given, Buyer]:
        """Reach a goal other than deciding every item of a table."""
        self._begin()
        table, gather = table_of(items)
        if not len(table):
            raise InputError("The table is empty. Give it some items.")
        session = Session(self.engine, table, self.question(), goal, self.keepsakes)
        self._drive(session.rounds, gather, self.concurrency(concurrency))
        if session.result is None or (
            self.engine.raises and session.buyer.table.has(Status.FAILED)
        ):
            raise first_failure(session.buyer)
        self._keep_lesson(session.buyer, gather)
        return session.result, session.buyer

    def decide_table(
        self, goal: Goal[Decided], items: Items, gather: Gather = list
    ) -> Session[Decided]:
        session = Session(self.engine, items, self.question(), goal, self.keepsakes, self.crew)
        self._drive(session.rounds, gather, None)
        self._note_decided(session, gather)
        return session

    def carry_out(
        self, rounds: Rounds[Given], concurrency: int | None, gather: Gather = list
    ) -> Given:
        """On an event loop if there is a concurrency, but in any case before returning."""
        results = []

        def kept() -> Rounds[None]:
            results.append((yield from rounds))

        if concurrency is None:
            drive(self.engine, kept(), gather)
        else:
            from askless.runtime.executors.background import read_blocking

            async def driven() -> AsyncGenerator[None]:
                yield await adrive(self.tasks, kept(), gather, concurrency)  # type: ignore[func-returns-value]

            list(read_blocking(driven()))
        return results[0]

    def export(self, lesson: Lesson) -> Exported:
        """Fit a model to a lesson, whose features it must get again."""
        table = Table(np.arange(len(lesson.items), dtype=np.uint64), ())
        table.status[:] = Status.EXACT

        def rounds(progress: Progress, concurrency: int) -> Rounds[Exported]:
            items, question = at_hand(lesson.items), self.question()
            return export(lesson, Buyer(self.engine, items, table, question, progress, concurrency))

        return self._drive(rounds, lesson.gather, self.concurrency(None))

    def concurrency(self, given: int | None) -> int | None:
        """How many calls may run at once, or None where there need be no event loop."""
        program = self.engine.program
        only_waits = all(unit.service.queue or unit.is_bare for unit in program.units)
        if given is None or (program.is_queued and only_waits):
            return None if program.async_unit is None else given or CONCURRENCY
        return whole_number(given, "concurrency")

    @property
    def spent(self) -> Spent:
        engine = self.engine

        def read() -> float | None:
            engine.collect()
            return engine.accounts.spent if engine.accounts.estimator.priced else None

        return Spent(read, engine.program.status, engine.program.currency)

    def _begin(self) -> None:
        """In a notebook, a prompt may have been edited since the rule was made."""
        if self.engine.cache:
            self.engine.cache.refuse_edits()

    def is_table(self, whole: bool) -> bool:
        """A queue takes all the items at once, and so leaves a stream nothing to learn from."""
        return bool((whole or self.engine.program.is_queued) and self.engine.policy.auditor)

    def _wanted(self, items: Any, delivery: Delivery[Any], whole: bool) -> Any:
        return items if self.is_table(whole) else delivery.until_cap(items)

    def _closed(
        self, items: Iterable[Any], gather: Gather = list, *, whole: bool, concurrency: int | None
    ) -> Generator[Evaluation]:
        """Each item's finished evaluation, in order. Raising its failure is left to the caller."""
        engine = self.engine
        if self.crew and self.is_table(whole):
            return self._whole(at_hand(items), gather)
        if concurrency is not None:
            from askless.runtime.executors.background import read_blocking

            return read_blocking(self._aclosed(items, gather, whole=whole, concurrency=concurrency))
        require_sync(engine.program)
        if self.is_table(whole):
            return self._whole(at_hand(items), gather)
        if self.keepsakes.leftovers:
            items = self.keepsakes.recalled(items, engine.program)
        evaluations = map(engine.open, items)
        if engine.program.largest_batch:
            return BatchExecutor(engine, gather).run(evaluations)
        return (self.rows.complete(evaluation) for evaluation in evaluations)

    def _aclosed(
        self, items: "Stream", gather: Gather = list, *, whole: bool, concurrency: int
    ) -> AsyncGenerator[Evaluation]:
        """The async twin of `_closed`."""
        concurrency = whole_number(concurrency, "concurrency")
        if not self.is_table(whole):
            if self.keepsakes.leftovers and isinstance(items, Iterable):
                items = self.keepsakes.recalled(items, self.engine.program)
            return self.tasks.stream(items, concurrency, gather)
        table = at_hand(items) if isinstance(items, Iterable) else items
        return self._awhole(table, concurrency, gather)

    def _whole(self, items: Items, gather: Gather) -> Generator[Evaluation]:
        yield from finished(self.decide_table(decide_all, items, gather).buyer)

    async def _awhole(
        self, items: Items | AsyncIterable[Any], concurrency: int, gather: Gather
    ) -> AsyncGenerator[Evaluation]:
        items = items if isinstance(items, Items) else await gathered(items)
        session = Session(self.engine, items, self.question(), decide_all, self.keepsakes)
        with table_progress(self.spent) as progress:
            await adrive(self.tasks, session.rounds(progress, concurrency), gather, concurrency)
        self._note_decided(session, gather)
        for evaluation in finished(session.buyer):
            yield evaluation

    def _note_decided(self, session: Session[Decided], gather: Gather) -> None:
        if session.result:
            self.engine.add_table(ledger_summary(session.buyer, session.result))
            self._keep_lesson(session.buyer, gather)

    def _keep_lesson(self, buyer: Buyer, gather: Gather) -> None:
        if self.engine.program.reader:
            new, old = lesson_of(buyer, gather), self.keepsakes.lesson
            self.keepsakes.lesson = old if old and len(old.items) > len(new.items) else new

    def _drive(
        self,
        rounds: Callable[[Progress, int], Rounds[Given]],
        gather: Gather,
        concurrency: int | None,
    ) -> Given:
        with table_progress(self.spent) as progress:
            return self.carry_out(rounds(progress, concurrency or 1), concurrency, gather)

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
        if concurrency is None and not (self.is_table(whole) or self.keepsakes.leftovers):
            return None
        return partial(self._closed, whole=whole, concurrency=concurrency)


def table_of(items: Any) -> tuple[Items, Gather]:
    if not is_frame(items):
        return at_hand(items), list
    from askless.runtime.executors import frames

    table, gather = frames.as_table(items)
    return at_hand(table), gather


def is_frame(items: object) -> bool:
    """Asked of the type, so that it needs no dataframe library and runs no lazy query."""
    if not hasattr(type(items), "columns"):
        return False
    if type(items).__name__ == "RecordBatch":  # It would be read as a list of its columns.
        raise TypeError("Make the record batch a dataframe first, with pyarrow.table(batch).")
    import narwhals

    wrapped = narwhals.from_native(items, pass_through=True)
    return isinstance(wrapped, narwhals.DataFrame | narwhals.LazyFrame)
