"""Write each call and each decision to the journal as it ends, in the process that made it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from time import perf_counter
from typing import Any

from askless.jobs.entries import Entry, Place
from askless.jobs.journal import Bought, Decided, Finished, Journal, Table, open_journal
from askless.jobs.log import Log, framed
from askless.jobs.states import Spending, open_spending
from askless.runtime.cache.results import result_text
from askless.runtime.edits.history import unit_label
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

# Work that is quicker than these is not worth a write of its own.
_RECORD_SECONDS = 1.5e-5
_CHECK_SECONDS = 1e-4
_RESOURCE_SECONDS = 1e-2  # Its value may be large.
_RECORDS_IN_A_LINE = 512


class Recorder:
    """Is told of each call and each decision, and writes those that are worth it.

    Attributes:
        current: The entry that is being decided, if they are decided one at a time.
        writes_at_once: Whether each decision gets a line of its own, however quick it was.
        keeps_every_result: Whether even the quickest paid call is written, for use after an edit.
        unreported: What the decisions that are not yet written cost in calls by compiled code.
        on_written: Is told how many more decisions there are, and what they cost.
    """

    def __init__(
        self, engine: Engine, journal: Journal | None, spending: Log[Spending] | None
    ) -> None:
        self._engine, self.journal, self._spending = engine, journal, spending
        self._labels = [unit_label(unit) for unit in engine.program.units]
        self.current: Entry | None = None
        self.writes_at_once = False
        self.unreported = 0.0
        self.on_written: Callable[[int, float], None] = lambda records, cost: None
        self._waiting: list[Entry] = []
        self._last_time = 0.0
        self.keeps_every_result = False

    @property
    def needs_every_call(self) -> bool:
        is_wanted = self._spending is not None or self.keeps_every_result
        return is_wanted and self._engine.accounts.estimator.priced

    def note_call(
        self, unit: int, evaluations: Sequence[Evaluation], values: Sequence[Any], cost: float
    ) -> None:
        if not self._is_worth_a_line(unit):
            return
        if self._spending:
            copy, money, seconds = self._engine.accounts.counters.own_cost(unit)
            self._spending.append(Spending(copy, self._engine.program.names[unit], money, seconds))
        if not self.journal:
            return
        results: dict[int, list[tuple[int, int, str]]] = {}
        for evaluation, value in zip(evaluations, values, strict=True):
            place: Place | None = self.current.place if self.current else evaluation.tag
            if place and (text := self._text(unit, value)):
                results.setdefault(place.shard, []).append((*place[1:], text))
        lines = [Bought(shard, self._labels[unit], 0.0, each) for shard, each in results.items()]
        lines = lines or [Bought(0, self._labels[unit], 0.0, [])]
        lines[0].spent = cost
        self.journal.write(b"".join(map(framed, lines)))

    def note_decision(self, entry: Entry) -> None:
        if self.writes_at_once or (now := perf_counter()) - self._last_time > _RECORD_SECONDS:
            self._write_alone(entry)
            self._last_time = perf_counter()
            return
        self._last_time = now
        self._waiting.append(entry)
        if len(self._waiting) == _RECORDS_IN_A_LINE:
            self.flush()

    def note(self, line: Finished | Table) -> None:
        self.flush()
        if self.journal:
            self.journal.append(line)

    def flush(self) -> None:
        entries, self._waiting = self._waiting, []
        if not entries:
            return
        spent, self.unreported = self.unreported, 0.0
        if self.journal:
            for run in _runs(entries):
                self.journal.append(_line(run, spent))
                spent = 0.0
        self.on_written(
            len(entries), sum([each.decision.cost for each in entries if each.decision])
        )

    def _write_alone(self, entry: Entry) -> None:
        if self._waiting:
            self.flush()
        decision = entry.decision
        assert decision is not None
        spent, self.unreported = self.unreported, 0.0
        if self.journal:
            shard = entry.shard.task.number
            line = Decided(shard, entry.index, spent, [entry.checksum], [0], [decision])
            self.journal.write(framed(line))
        self.on_written(1, decision.cost)

    def _is_worth_a_line(self, unit: int) -> bool:
        accounts, program = self._engine.accounts, self._engine.program
        estimator = accounts.estimator
        if program.units[unit].is_paid or estimator.gauges[unit].charges:
            return True
        if accounts.max_spend is not None and not estimator.priced:  # The cap is on time.
            return True
        least = _CHECK_SECONDS if program.is_check(unit) else _RESOURCE_SECONDS
        return estimator.latencies[unit] > least

    def _text(self, unit: int, value: Any) -> str | None:
        """A result as the journal keeps it, unless the cache has it or it may not be kept."""
        function, is_check = self._engine.program.units[unit], self._engine.program.is_check(unit)
        if function.cache is False or (self._engine.cache and function.is_cached):
            return None
        return result_text(value, is_check)


@contextmanager
def recording(engine: Engine, journal: Path | None, state: Path | None) -> Iterator[Recorder]:
    """Have an engine's calls written to a job's journal, and beside its state file."""
    with ExitStack() as stack:
        recorder = Recorder(
            engine,
            stack.enter_context(closing(open_journal(journal))) if journal else None,
            stack.enter_context(closing(open_spending(state))) if state else None,
        )
        engine.listener = recorder.note_call if journal or state else None
        try:
            yield recorder
        finally:
            engine.listener = None
            recorder.flush()


def _runs(entries: list[Entry]) -> Iterator[list[Entry]]:
    """The stretches of consecutive records, within one shard."""
    if entries[-1].index - entries[0].index == len(entries) - 1:
        yield entries
        return
    for _, run in groupby(enumerate(entries), key=lambda pair: pair[1].index - pair[0]):
        yield [entry for _, entry in run]


def _line(entries: list[Entry], spent: float) -> Decided:
    """Compiled code gives many records the very same decision, which is then written once."""
    decisions = {id(entry.decision): entry.decision for entry in entries if entry.decision}
    choices = {key: number for number, key in enumerate(decisions)}
    return Decided(
        entries[0].shard.task.number,
        entries[0].index,
        spent,
        [entry.checksum for entry in entries],
        [choices[id(entry.decision)] for entry in entries],
        list(decisions.values()),
    )
