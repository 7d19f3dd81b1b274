"""Takes a table's rows through the engine: as far as a shortcut, to their features, or to the end.

It makes no call itself. It yields rounds of evaluations for an executor, sync or async.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from time import perf_counter
from typing import Any, TypeAlias, TypeVar

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.runtime.calls.invoke import Result
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Errand, Evaluation, Tagged, untagged
from askless.runtime.items import CHUNK, Items
from askless.stand_ins.features import Features
from askless.tables.questions import Question
from askless.tables.stops import Stops
from askless.tables.table import Status, Table
from askless.tables.trails import Trail, Trails

Returned = TypeVar("Returned")
Rounds: TypeAlias = Generator[Iterable[Evaluation], None, Returned]
"""Each round's evaluations must be advanced before the next round is asked for."""
Progress = Callable[[int, int], None]
"""Is told how many rows have been asked, and how many are expected to be in all."""

_SMALLEST_ROUND = 32
_FIRST_CHUNK = 16
_FEWEST_FOR_AN_OUTAGE = 17


class Outage(Exception):
    """Every row of a round has failed, and so has the first row that is still to be answered."""


class Buyer:
    """Keeps the table's arrays and the engine's counts in step with what is bought.

    Attributes:
        asked: How many rows have needed a call beyond their screening.
        expected: How many more will, as far as is known.
        delivers: Whether its rows count as the rule's items, unlike those of a forecast.
        least: How many rows a round needs to keep the calls busy.
    """

    def __init__(
        self,
        engine: Engine,
        items: Items,
        table: Table,
        question: Question,
        progress: Progress,
        concurrency: int,
    ) -> None:
        self.engine, self.items, self.table = engine, items, table
        self.trails = Trails(len(table), engine.policy.tree.root)
        self.stops = Stops(engine, self.take(np.arange(min(len(table), 32))))
        self.asked, self.expected = 0, float(len(table))
        self.least = max(_SMALLEST_ROUND, 4 * concurrency, engine.program.largest_check_batch)
        self.delivers, self.is_queued = False, engine.program.is_queued
        self._was_asked = np.zeros(len(table), bool)
        self.question, self.concurrency = question, concurrency
        self._progress, self._failures = progress, 0

    def take(self, rows: Integers) -> list[Any]:
        return self.items.take(self.table.first_items[rows])

    def having_labels(self, rows: Integers) -> Integers:
        """Those that have had an expensive check, and were not settled by a cheap one."""
        mask = sum(1 << check for check in self.stops.modelled)
        has_label = np.array([bool(each.asked & mask) for each in self.trails.outcomes])
        labelled: Integers = rows[has_label[self.trails.groups[rows]]]
        return labelled

    def calls(self) -> int:
        """How many times it has asked an expensive check."""
        names, trails = self.engine.program.names, self.trails
        expensive = {names[check] for check in self.stops.expensive}
        rows = np.bincount(trails.numbers).tolist()
        counts = (sum(name in expensive for name in trail.asked) for trail in trails.all)
        return sum(count * times for count, times in zip(counts, rows, strict=False))

    def screen(
        self, rows: Integers, *, may_pay: bool, look_up: Flags | None = None
    ) -> Rounds[None]:
        """Run the cheap checks. Rows to `look_up` may have results already, so each is opened."""

        def errand(evaluation: Evaluation) -> int | None:
            return _next_unit(evaluation, lambda: self.stops.ends_at(evaluation.step, may_pay))

        for chunk in _growing(rows, _FIRST_CHUNK, 4 * CHUNK):
            wanted = self.need_screening(chunk, may_pay)
            if len(chunk := chunk[wanted if look_up is None else wanted | look_up[chunk]]):
                yield from self._round(self.table.open_among(chunk), errand)

    def need_screening(self, rows: Integers, may_pay: bool = True) -> Flags:
        self.stops.reprice()
        groups, places = np.unique(self.trails.groups[rows], return_inverse=True)
        outcomes = map(self.trails.outcomes.__getitem__, groups.tolist())
        return np.array([not self.stops.ends_after(each, may_pay) for each in outcomes], bool)[
            places
        ]

    def advance(self, rows: Integers) -> Rounds[None]:
        """Ask each row's next expensive check, and go on to where a shortcut could be taken."""

        def errand(evaluation: Evaluation) -> int | None:
            return _next_unit(
                evaluation, lambda: bool(evaluation.asked) and self.stops.ends_at(evaluation.step)
            )

        return self.buy(rows, errand)

    def buy(self, rows: Integers, errand: Errand | None = None) -> Rounds[None]:
        """Get some rows' exact answers."""
        table, errand = self.table, errand or _next_unit
        first = 1 if self.question.needs_a_look else max(self.asked, self.least)
        sizes = (len(rows), len(rows)) if self.is_queued else (first, 16 * CHUNK)
        for chunk in _growing(table.open_among(rows), *sizes):
            yield from self._round(chunk, errand, self._count_asked)
            have_failed = bool((table.status[chunk] == Status.FAILED).all())
            self._failures = (self._failures + len(chunk)) * have_failed
            if self.engine.raises and self._failures >= _FEWEST_FOR_AN_OUTAGE:
                earliest = table.having(Status.OPEN, Status.FAILED)[:1]
                yield from self._round(table.open_among(earliest), _next_unit)
                if table.status[earliest] == Status.FAILED:
                    raise Outage

    def describe(self, rows: Integers) -> Rounds[Sequence[Features | None]]:
        """Some rows' features, with None where they have failed."""
        if (features := self._describe_directly(rows)) is not None:
            return features
        evaluations = yield from self._round(rows, Evaluation.unit_for_features)
        return [evaluation.take_features() for evaluation in evaluations]

    def _describe_directly(self, rows: Integers) -> list[Features] | None:
        """Where the features are free and quick, evaluations would take longer than they do."""
        engine, program = self.engine, self.engine.program
        assert program.reader is not None
        units = program.arguments[program.reader_unit]
        for unit in units:
            function, is_quick = program.units[unit], engine.accounts.estimator.is_quick(unit)
            is_plain = function.is_bare and not (function.needs or function.is_async)
            if not (is_plain and is_quick and unit >= program.rule_units):
                return None
        items, start = [*map(untagged, self.take(rows))], perf_counter()
        try:
            columns = [[*map(program.units[unit].function, items)] for unit in units]
            features = program.reader.read_all(items, columns)
        except Exception:  # The usual way will find which row it was.
            return None
        for unit in (*units, program.reader_unit):
            seconds = (perf_counter() - start) / (len(units) + 1)
            engine.record(unit, Result(seconds=seconds), len(items))
        return features

    def _round(
        self, rows: Integers, errand: Errand, on_start: Callable[[int], None] | None = None
    ) -> Rounds[list[Evaluation]]:
        evaluations: list[Evaluation] = []

        def opened() -> Iterator[Evaluation]:
            for row, item in zip(rows.tolist(), self.take(rows), strict=True):
                evaluations.append(evaluation := self._open(item, self.trails[row]))
                evaluation.errand = errand
                yield evaluation
                if on_start:
                    on_start(row)

        try:
            if len(rows):
                yield opened()
        finally:  # Even after Ctrl-C, what was paid for is kept.
            is_describing = errand is Evaluation.unit_for_features
            for row, evaluation in zip(rows.tolist(), evaluations, strict=False):
                self._put_back(row, evaluation, is_describing)
        self.question.check()
        return evaluations

    def _open(self, item: Any, trail: Trail) -> Evaluation:
        """The trail's results count as known, but those that this run bought did not come free."""
        engine, before = self.engine, trail.step
        if not (trail.values or trail.errors):
            return engine.open(item)
        known = {engine.program.names[unit]: value for unit, value in trail.values.items()}
        item = item if type(item) is Tagged else Tagged(item, None)
        evaluation = engine.open(item._replace(known={**(item.known or {}), **known}))
        evaluation.errors |= trail.errors
        step = evaluation.step
        outcomes = step.outcomes._replace(failed=before.outcomes.failed & ~step.outcomes.asked)
        evaluation.step = step.tree.at(
            outcomes, step.known & ~(before.outcomes.asked & ~before.known)
        )
        return evaluation

    def _put_back(self, row: int, evaluation: Evaluation, is_describing: bool) -> None:
        table, step, before = self.table, evaluation.step, self.trails[row]
        values, hits, units = evaluation.values, evaluation.hits, self.engine.program.rule_units
        if is_describing or hits or evaluation.tag:  # A million embeddings would not fit in memory.
            values = {unit: value for unit, value in values.items() if unit < units}
            hits = {unit: cost for unit, cost in hits.items() if (unit >= units) == is_describing}
        if hits:
            self.engine.count_hits(hits)
        if evaluation.cost:
            self.trails.costs[row] += evaluation.cost
        is_open = table.status.item(row) == Status.OPEN
        asked, cached = (*before.asked, *evaluation.asked), (*before.hits, *hits)
        step, reason = (step, evaluation.reason) if is_open else (before.step, before.reason)
        self.trails[row] = Trail(step, values, evaluation.errors, asked, cached, reason)
        if is_open and step.check is None:
            status = Status.CAPPED if reason else Status.FAILED if step.failures else Status.EXACT
            table.status[row] = status
            if status is Status.EXACT:
                table.answers[row] = self.question.note(evaluation.answer)
            if self.delivers:
                self.engine.count_rows(step, 1, table.copies.item(row), capped=bool(reason))
            else:
                self.engine.count_ahead(step)

    def _count_asked(self, row: int) -> None:
        if self._was_asked[row]:
            return
        self._was_asked[row] = True
        self.asked, self.expected = self.asked + 1, max(self.expected - 1, 0)
        self._progress(self.asked, self.asked + round(self.expected))


def _next_unit(evaluation: Evaluation, is_done: Callable[[], bool] = lambda: False) -> int | None:
    while (check := evaluation.step.check) is not None and not is_done():
        if (unit := evaluation.unit_for(check)) is not None:
            return unit
    return None


def _growing(rows: Integers, first: int, most: int) -> Iterator[Integers]:
    start = 0
    while start < len(rows):
        yield rows[start : (start := start + min(first + start, most))]
