"""Take shards from their files to their outputs, in the job's own process or in a worker."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from askless.api.inner import Inner
from askless.errors import InputError
from askless.files.records.sources import Source
from askless.jobs.deciding.decisions import RecordDecider
from askless.jobs.deciding.streams import in_this_process, one_by_one, reading_ahead
from askless.jobs.deciding.tables import as_whole_table
from askless.jobs.inputs.entries import BOUNDARY, Entry, EntryReader
from askless.jobs.inputs.shards import Shard
from askless.jobs.inputs.tasks import Task
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.outputs.destinations import Destinations
from askless.jobs.outputs.writer import OutputWriter
from askless.jobs.outputs.written import Written
from askless.jobs.resuming.recording import Recorder
from askless.jobs.resuming.shard_history import ShardHistory
from askless.store.journal import Finished, Journal
from askless.store.results import Store


class Setup(NamedTuple):
    """What every process of a job is told."""

    destinations: Destinations
    decider: RecordDecider
    journal: Path | None
    start: int
    """The journal's number for this start."""
    unsaved: Path | None
    """The store of the spending that the state file may lack."""
    is_single: bool
    is_table: bool
    strict: bool
    refuses_changes: bool
    """Whether a record that differs from the one that was decided before is an error."""
    keeps_every_call: bool
    """Whether even the quickest paid call is written at once, and not only its decision."""


class ShardRunner:
    """Reads, decides and writes, with one rule.

    Attributes:
        open: Opens a shard.
        has_failures: Whether a check has failed on some record, which a later start may try again.
    """

    def __init__(
        self,
        rule: Inner,
        setup: Setup,
        journal: Journal | None,
        observer: JobObserver,
        stdout: BinaryIO | None,
    ) -> None:
        self.rule, self.setup, self._observer = rule, setup, observer
        self.recorder = Recorder(journal, setup.start, rule)
        self.open: Callable[[Shard], Source] = Shard.open
        self.has_failures = False
        self._journal = journal
        self.writer = OutputWriter(
            rule,
            setup.destinations,
            observer,
            written=Written(self._journal),
            values=setup.decider.checks_to_show is not None,
            names_shards=not setup.is_single,
            stdout=stdout,
        )
        self._changed: set[int] = set()

    def read(self, tasks: Sequence[Task]) -> Iterator[Entry]:
        skips, known = self.rule.rule.on_error == "unknown", self.rule.bought_for
        return EntryReader(self.open, self._recall, known, self._note_change, skips).read(tasks)

    def decide(self, tasks: Sequence[Task]) -> Generator[Entry]:
        """The entries of some shards, decided in this process."""
        rule, decider, recorder = self.rule, self.setup.decider, self.recorder
        if self.setup.is_table:
            return as_whole_table(rule.rule, decider, partial(self.read, tasks))
        if decider.concurrency is None and not rule.program.largest_batch:
            shows_calls = decider.checks_to_show is not None
            return one_by_one(rule, decider, self.read(tasks), may_compile=not shows_calls)
        is_piped = len(tasks) == 1 and tasks[0].shard.is_stream
        decide = partial(in_this_process, rule.rule, decider, is_piped)
        return reading_ahead(decide, recorder, self.read(tasks))

    def write(self, entries: Generator[Entry], progress: Progress) -> None:
        """Journal and write decided entries. Each shard's own outputs appear as it ends."""
        # A table's answers have their guarantee only all together, and it remembers them itself.
        note = self.recorder.count if self.setup.is_table else self.recorder.note
        with closing(entries):
            for start in entries:
                counts, is_whole = progress.current, not self.setup.is_table
                with self.writer.shard(start.shard, counts) as sort:
                    for entry in entries:
                        if (decision := entry.decision) is BOUNDARY or decision is None:
                            break
                        if entry.is_new:
                            # The next start may have a higher cap, or find the service mended.
                            if decision.answer is None and (decision.reason or decision.errors):
                                is_whole = False
                                if not decision.reason:
                                    self.has_failures = True
                                    self.recorder.set_aside(decision.cost)
                            else:
                                note(entry)
                        sort(entry.record, decision)
                    self.recorder.flush()
                progress.finish(counts)
                if self._journal and is_whole and not self.setup.is_single:
                    task, stamp, _ = start.shard
                    outputs = self.setup.destinations.stamps_for(task.shard)
                    self._journal.finish(task.number, Finished(stamp, outputs, asdict(counts)))

    def _recall(self, task: Task) -> ShardHistory | None:
        journal, number = self._journal, task.number
        if journal and (journal.knows(number) or journal.has_results_for(number)):
            return ShardHistory(journal, number)
        return None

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
    rule: Inner,
    setup: Setup,
    journal: Journal | None,
    unsaved: Store | None,
    observer: JobObserver,
    stdout: BinaryIO | None = None,
) -> Iterator[ShardRunner]:
    rule.program.alerts.strict = setup.strict
    with rule.keeping_books(journal, unsaved, every_call=setup.keeps_every_call):
        runner = ShardRunner(rule, setup, journal, observer, stdout)
        try:
            yield runner
        finally:
            runner.recorder.flush()
