"""The ways to divide a job among workers: by records, by shards, or by a table's calls."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from askless.api.distributed import working_with
from askless.errors import InputError
from askless.files.urls import is_url
from askless.jobs.cost_samples import CostSampler
from askless.jobs.deciding.decisions import CheckFailure
from askless.jobs.deciding.streams import Decisions, Items, reading_ahead
from askless.jobs.inputs.entries import Entry
from askless.jobs.inputs.tasks import Task
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.processes import PIPE_ERRORS, Assignment, Messages, WorkerProcess
from askless.jobs.runner import ShardRunner
from askless.runtime.alerts import FailureWarning
from askless.runtime.evaluation import Tagged
from askless.runtime.state import State
from askless.store.database import StoreError
from askless.store.journal import PlainDecision
from askless.workers.crew import PoolCrew, do_task
from askless.workers.pool import WorkerPool, WorkersLostError

_MOST_RECORDS_IN_A_CHUNK = 1024
_MOST_SHARDS_IN_A_CHUNK = 64
_MOST_IDLE_SHARE = 0.15  # of the workers' time, at the end of a job of whole shards


class Workers:
    """A job's workers.

    Args:
        source: FILE.py:RULE, or the rule's pickled functions.
        runner: That of the job's own process.
    """

    def __init__(
        self, source: str | bytes, count: int, runner: ShardRunner, observer: JobObserver
    ) -> None:
        self._source, self._count, self._runner, self._observer = source, count, runner, observer
        self._rule = runner.rule
        self._pool: WorkerPool[list[Any]] | None = None

    def state(self) -> State:
        return (self._pool or self._rule).state()

    def run(self, tasks: Sequence[Task], progress: Progress) -> None:
        runner = self._runner
        if runner.setup.is_table:
            self._as_table(tasks, progress)
            return
        if self._can_take_shards(tasks):
            self._by_shards(tasks, progress)
            return
        sizes = self._rule.fewest_items(runner.setup.decider.concurrency), _MOST_RECORDS_IN_A_CHUNK
        pool = self._start(_decide_records, sizes)
        decide = partial(_by_records, pool)
        entries = reading_ahead(decide, runner.recorder, runner.read(tasks), Entry.portable)
        runner.write(entries, progress)

    def _as_table(self, tasks: Sequence[Task], progress: Progress) -> None:
        runner, concurrency = self._runner, self._runner.setup.decider.concurrency
        start = partial(WorkerProcess, Assignment(self._source, runner.setup, _do_task))
        crew = PoolCrew(self._rule, self._count, start, PIPE_ERRORS, concurrency, can_top_up=True)
        try:
            with closing(crew), working_with(self._rule.rule, crew):
                runner.write(runner.decide(tasks), progress)
        except WorkersLostError as error:
            raise InputError(str(error)) from error

    def _can_take_shards(self, tasks: Sequence[Task]) -> bool:
        """It spares the job's own process all reading and writing, if the shards divide evenly.

        A cap, though, should go on the first records, and not leave every shard unfinished.
        """
        if not self._runner.setup.destinations.are_folders or self._rule.rule.max_spend is not None:
            return False
        if any(is_url(task.shard.location) or not task.shard.path.is_file() for task in tasks):
            return False
        loads = [0] * self._count
        for task in tasks:
            loads[loads.index(min(loads))] += task.shard.path.stat().st_size
        return sum(loads) >= (1 - _MOST_IDLE_SHARE) * self._count * max(loads)

    def _by_shards(self, tasks: Sequence[Task], progress: Progress) -> None:
        recorder, waiting = self._runner.recorder, iter(tasks)

        def take(size: int) -> list[Task]:
            size = min(size, 1 + (progress.shards - progress.finished) // (4 * self._count))
            return list(islice(waiting, size))

        try:
            with closing(
                self._start(_run_shards, (1, _MOST_SHARDS_IN_A_CHUNK)).run(take)
            ) as chunks:
                for _, result in chunks:
                    for method, message in result.messages:
                        getattr(self._observer, method)(message)
                    progress.finish(result.progress.counts, result.progress.finished)
                    recorder.on_written(*result.decided)
                    self._runner.has_failures |= result.has_failures
                    if result.error:
                        raise result.error
        except WorkersLostError as error:
            names = ", ".join(str(task.shard) for task in error.chunk)
            raise InputError(f"{names}: {error}") from error

    def _start(self, work: Callable[..., Any], sizes: tuple[int, int]) -> WorkerPool[list[Any]]:
        start = partial(WorkerProcess, Assignment(self._source, self._runner.setup, work))
        self._pool = WorkerPool(self._rule, self._count, start, PIPE_ERRORS, sizes, can_top_up=True)
        return self._pool


class _ShardsResult(NamedTuple):
    progress: Progress
    decided: tuple[int, float]
    """How many records were decided anew, and what they cost."""
    messages: list[tuple[str, str]]
    has_failures: bool
    error: Exception | None


def _by_records(pool: WorkerPool[list[Tagged | None]], items: Items) -> Decisions:
    def take(size: int) -> list[Tagged | None]:
        chunk = []
        for item in islice(items, size):
            chunk.append(item)
            if item is None:
                break
        return chunk

    with closing(pool.run(take)) as chunks:
        for _, decisions in chunks:
            yield from decisions
            yield None


def _decide_records(
    runner: ShardRunner, messages: Messages, chunk: list[Tagged | None]
) -> list[PlainDecision | CheckFailure]:
    return list(runner.setup.decider.decide(runner.rule.rule, filter(None, chunk)))


def _do_task(runner: ShardRunner, messages: Messages, task: Any) -> Any:
    return do_task(runner.rule, runner.setup.decider.concurrency, task, None)[0]


def _run_shards(runner: ShardRunner, messages: Messages, tasks: list[Task]) -> _ShardsResult:
    progress, costs, failure = Progress(len(tasks)), CostSampler(), None
    runner.recorder.on_written = costs.add
    try:
        runner.write(runner.decide(tasks), progress)
    except (InputError, FailureWarning, OSError, ModuleNotFoundError) as error:
        failure = error
        with suppress(StoreError):
            runner.recorder.flush()
    return _ShardsResult(progress, costs.totals, messages.take(), runner.has_failures, failure)
