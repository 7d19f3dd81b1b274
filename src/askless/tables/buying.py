"""Takes a table's rows through the engine: as far as a shortcut, to their features, or to the end.

It makes no call itself. It yields rounds of evaluations for an executor, sync or async.
"""

import enum
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, TypeAlias, TypeVar

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.runtime.calls.invoke import Result
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Errand, Evaluation, Tagged, untagged
from askless.runtime.items import CHUNK, Items
from askless.stand_ins.encoding import Encoded, Encoder
from askless.stand_ins.features import Features
from askless.stand_ins.hashing import Slots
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
    """A failure is going to be raised, and nothing that could still be bought would be of use."""


class Reach(enum.Enum):
    """How far a round takes each row."""

    FREE_CHECKS = enum.auto()
    CHEAP_CHECKS = enum.auto()
    NEXT_STOP = enum.auto()
    ANSWER = enum.auto()
    FEATURES = enum.auto()

    @property
    def buys(self) -> bool:
        return self in (Reach.NEXT_STOP, Reach.ANSWER)


class Buyer:
    """Keeps the table's arrays and the engine's counts in step with what is bought.

    Attributes:
        asked: How many rows have needed a call beyond their screening.
        expected: How many more will, as far as is known.
        delivers: Whether its rows count as the rule's items, unlike those of a forecast.
        least: How many rows a round needs to keep the calls busy.
    """

    width = 1
    """How many chunks of rows it can encode at once."""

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
        reach = Reach.CHEAP_CHECKS if may_pay else Reach.FREE_CHECKS
        for chunk in _growing(rows, _FIRST_CHUNK, 4 * CHUNK):
            wanted = self.need_screening(chunk, may_pay)
            if len(chunk := chunk[wanted if look_up is None else wanted | look_up[chunk]]):
                if may_pay:
                    self._stop_at_failure()
                yield from self.round(self.table.open_among(chunk), reach)

    def need_screening(self, rows: Integers, may_pay: bool = True) -> Flags:
        self.stops.reprice()
        groups, places = np.unique(self.trails.groups[rows], return_inverse=True)
        outcomes = map(self.trails.outcomes.__getitem__, groups.tolist())
        return np.array([not self.stops.ends_after(each, may_pay) for each in outcomes], bool)[
            places
        ]

    def advance(self, rows: Integers) -> Rounds[None]:
        """Ask each row's next expensive check, and go on to where a shortcut could be taken."""
        return self.buy(rows, Reach.NEXT_STOP)

    def buy(self, rows: Integers, reach: Reach = Reach.ANSWER) -> Rounds[None]:
        """Get some rows' exact answers."""
        table = self.table
        first = 1 if self.question.needs_a_look else max(self.asked, self.least)
        sizes = (len(rows), len(rows)) if self.is_queued else (first, 16 * CHUNK)
        for chunk in _growing(table.open_among(rows), *sizes):
            self._stop_at_failure()
            yield from self.round(chunk, reach)
            have_failed = bool((table.status[chunk] == Status.FAILED).all())
            self._failures = (self._failures + len(chunk)) * have_failed
            if self.engine.raises and self._failures >= _FEWEST_FOR_AN_OUTAGE:
                earliest = table.having(Status.OPEN, Status.FAILED)[:1]
                yield from self.round(table.open_among(earliest), Reach.ANSWER)
                if table.status[earliest] == Status.FAILED:
                    raise Outage

    def _stop_at_failure(self) -> None:
        goes_on = not self.engine.raises or (self.delivers and self.engine.outlasts_failures)
        if not goes_on and self.table.has(Status.FAILED):
            raise Outage

    def encode(
        self, rows: Integers, encoder: Encoder, words: Slots | None = None
    ) -> Rounds[tuple[Integers, Encoded | None]]:
        """Those of some rows that have features, and their encoding."""
        features = yield from self.describe(rows)
        if not (sound := [each for each in features if each]):
            return rows[:0], None
        with self.timed():
            encoded = encoder.encode_all(sound, words)
        return rows[[each is not None for each in features]], encoded

    @contextmanager
    def timed(self) -> Iterator[None]:
        """The stand-in's own time is a cost."""
        engine, start = self.engine, perf_counter()
        yield
        if engine.program.reader:
            engine.record(engine.program.reader_unit, Result(seconds=perf_counter() - start), 0)

    def note_asked(self, rows: int) -> None:
        self.asked, self.expected = self.asked + rows, max(self.expected - rows, 0)
        self._progress(self.asked, self.asked + round(self.expected))

    def describe(self, rows: Integers) -> Rounds[Sequence[Features | None]]:
        """Some rows' features, with None where they have failed."""
        if (features := self._describe_directly(rows)) is not None:
            return features
        evaluations = yield from self._evaluate(rows, Reach.FEATURES)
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

    def round(self, rows: Integers, reach: Reach) -> Rounds[None]:
        yield from self._evaluate(rows, reach)
        self.question.check()

    def _errand(self, reach: Reach) -> Errand:
        if reach is Reach.FEATURES:
            return Evaluation.unit_for_features

        def errand(evaluation: Evaluation) -> int | None:
            while (check := evaluation.step.check) is not None:
                may_end = evaluation.asked if reach is Reach.NEXT_STOP else not reach.buys
                if may_end and self.stops.ends_at(evaluation.step, reach is not Reach.FREE_CHECKS):
                    break
                if (unit := evaluation.unit_for(check)) is not None:
                    return unit
            return None

        return errand

    def _evaluate(self, rows: Integers, reach: Reach) -> Rounds[list[Evaluation]]:
        evaluations, errand = list[Evaluation](), self._errand(reach)

        def opened() -> Iterator[Evaluation]:
            for row, item in zip(rows.tolist(), self.take(rows), strict=True):
                evaluations.append(evaluation := self._open(item, self.trails[row]))
                evaluation.errand = errand
                yield evaluation
                if reach.buys and not self._was_asked[row]:
                    self._was_asked[row] = True
                    self.note_asked(1)

        try:
            if len(rows):
                yield opened()
        finally:  # Even after Ctrl-C, what was paid for is kept.
            for row, evaluation in zip(rows.tolist(), evaluations, strict=False):
                self._put_back(row, evaluation, reach is Reach.FEATURES)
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
        if hits and (self.delivers or is_describing):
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


def _growing(rows: Integers, first: int, most: int) -> Iterator[Integers]:
    start = 0
    while start < len(rows):
        yield rows[start : (start := start + min(first + start, most))]
