"""Take shards from their files to their outputs, in the job's own process or in a worker."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from askless.api.rule import Rule, engine_of
from askless.errors import InputError
from askless.files.sources import Source
from askless.jobs import deciding
from askless.jobs.decisions import RecordDecider
from askless.jobs.destinations import Destinations
from askless.jobs.driving import Driver
from askless.jobs.entries import BOUNDARY, Entry, EntryReader
from askless.jobs.journal import Finished
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.outputs import OutputWriter
from askless.jobs.recording import Recorder, recording
from askless.jobs.shard_history import ShardHistory
from askless.jobs.shards import Shard
from askless.jobs.tables import as_whole_table
from askless.jobs.tasks import Task
from askless.jobs.written import Written
from askless.runtime.edits.history import unit_label


class Setup(NamedTuple):
    """What every process of a job is told."""

    destinations: Destinations
    decider: RecordDecider
    journal: Path | None
    state: Path | None
    is_single: bool
    strict: bool
    refuses_changes: bool
    """Whether a record that differs from the one that was decided before is an error."""


class ShardRunner:
    """Reads, decides and writes, with one rule.

    Attributes:
        open: Opens a shard.
    """

    def __init__(
        self,
        driver: Driver,
        setup: Setup,
        recorder: Recorder,
        observer: JobObserver,
        stdout: BinaryIO | None,
    ) -> None:
        self.driver, self.setup, self.recorder, self._observer = driver, setup, recorder, observer
        self.open: Callable[[Shard], Source] = Shard.open
        self.writer = OutputWriter(
            driver.rule,
            setup.destinations,
            observer,
            written=Written(recorder.journal),
            values=setup.decider.checks_to_show is not None,
            names_shards=not setup.is_single,
            stdout=stdout,
        )
        self._program = engine_of(driver.rule).program
        self._changed: set[int] = set()
        recorder.keeps_every_result = bool(recorder.journal) and not setup.is_single

    def read(self, tasks: Sequence[Task]) -> Iterator[Entry]:
        skips = self.driver.rule.on_error == "unknown"
        return EntryReader(self.open, self._recall, self._note_change, skips).read(tasks)

    def decide(self, tasks: Sequence[Task], *, whole: bool = False) -> Generator[Entry]:
        """The entries of some shards, decided in this process."""
        driver, decider, recorder = self.driver, self.setup.decider, self.recorder
        if whole:
            return as_whole_table(driver, decider, recorder, partial(self.read, tasks))
        if decider.concurrency is None and not self._program.largest_batch:
            return deciding.one_by_one(driver.rule, decider, recorder, self.read(tasks))
        recorder.writes_at_once = True
        decide = partial(deciding.in_this_process, driver, decider)
        return deciding.reading_ahead(decide, recorder, self.read(tasks))

    def write(self, entries: Generator[Entry], progress: Progress) -> None:
        """Journal and write decided entries. Each shard's own outputs appear as it ends."""
        note = self.recorder.note_decision
        with closing(entries):
            for start in entries:
                counts = progress.current
                with self.writer.shard(start.shard, counts) as sort:
                    for entry in entries:
                        if (decision := entry.decision) is BOUNDARY or decision is None:
                            break
                        # What the cap leaves undecided is not kept: the next start may raise it.
                        if entry.is_new and not decision.reason:
                            note(entry)
                        sort(entry.record, decision)
                    self.recorder.flush()
                progress.finish(counts)
                if not (counts.undecided or self.setup.is_single):
                    task, stamp, _ = start.shard
                    outputs = self.setup.destinations.stamps_for(task.shard)
                    self.recorder.note(Finished(task.number, stamp, outputs, counts))

    def _recall(self, task: Task) -> ShardHistory | None:
        if not (task.spans and (journal := self.recorder.journal)):
            return None
        names = {unit_label(unit): unit.name for unit in self._program.units}
        return ShardHistory(journal, task.number, task.spans, names, task.edited_at)

    def _note_change(self, task: Task, place: str) -> None:
        if self.setup.refuses_changes:
            raise InputError(
                f"{place}: this is not the record that was decided before. "
                "Give the same input, or drop --resume to start over."
            )
        if task.number not in self._changed:
            self._changed.add(task.number)
            self._observer.notice(f"{place} has changed, so what is new will be decided.")


@contextmanager
def open_runner(
    rule: Rule, setup: Setup, observer: JobObserver, stdout: BinaryIO | None = None
) -> Iterator[ShardRunner]:
    engine = engine_of(rule)
    with ExitStack() as stack:
        recorder = stack.enter_context(recording(engine, setup.journal, setup.state))
        driver = stack.enter_context(closing(Driver(rule, setup.decider.concurrency)))
        stack.callback(setattr, engine.program.alerts, "strict", False)
        engine.program.alerts.strict = setup.strict
        yield ShardRunner(driver, setup, recorder, observer, stdout)
