"""A job's records as a table for a forecast, a count or a search, which buy only some answers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO, NamedTuple, TypeVar

from askless.api.rule import Rule
from askless.errors import InputError, SpendingCapError
from askless.jobs.deciding.tables import located, only_found, spooled
from askless.jobs.inputs.shards import find_shards
from askless.jobs.inputs.sources import Sources
from askless.jobs.inputs.tasks import Task
from askless.jobs.job import Job
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.resuming.states import open_state
from askless.jobs.runner import ShardRunner, open_runner
from askless.reports.report import Report
from askless.reports.views import View

Result = TypeVar("Result")

CUT_SHORT = (
    "The cap cut it short. Raise --max-spend and run it again, to pay only for what is missing."
)
_GOING_ON = "To pass over such records, add --on-error unknown."


class Surveyed(NamedTuple):
    result: View | None
    report: Report
    cap: SpendingCapError | None
    """The error, if the cap cut it short and that is one."""


class _Survey(NamedTuple):
    runner: ShardRunner
    tasks: list[Task]
    sources: Sources

    def ask(self, goal: Callable[..., Result]) -> tuple[Result, SpendingCapError | None]:
        decider = self.runner.setup.decider
        with spooled(self.runner.read(self.tasks)) as items:
            try:
                return goal(items, concurrency=decider.concurrency), None
            except SpendingCapError as cap:
                return cap.partial, SpendingCapError(CUT_SHORT)
            except InputError:
                raise
            except Exception as error:
                read = partial(self.runner.read, self.tasks)
                raise located(decider.failure(error), read, _GOING_ON) from error


def estimate(job: Job, observer: JobObserver) -> Surveyed:
    with _surveying(job, observer) as survey:
        rule = survey.runner.rule
        forecast, cap = survey.ask(rule.rule.estimate)
        return Surveyed(forecast, rule.report(), cap)


def count(job: Job, observer: JobObserver, within: float) -> Surveyed:
    if job.outputs.failures:
        raise InputError(
            "--count writes no records. In place of --failures, give --on-error unknown."
        )
    with _surveying(job, observer) as survey:
        rule = survey.runner.rule
        counts, cap = survey.ask(lambda items, **how: rule.rule.count(items, within, **how))
        return Surveyed(counts, rule.report(), cap)


def find(job: Job, observer: JobObserver, n: int, stdout: BinaryIO | None) -> Surveyed:
    """Write the records that it finds. If the cap cuts it short, an earlier output stays."""
    if job.outputs.rejected or job.outputs.failures:
        raise InputError("--find writes only what it finds. Leave out --rejected and --failures.")
    with _surveying(job, observer, stdout) as survey, ExitStack() as stack:
        runner, tasks, sources = survey
        if not isinstance(rule := runner.rule.rule, Rule):
            raise InputError("--find takes a rule, whose answer is true or false.")
        job.outputs.claim(stack, has_workers=False)
        layouts, progress = sources.layouts(job.outputs), Progress(len(tasks))
        found, cap = survey.ask(lambda items, **how: rule.find(items, n, **how))
        if cap and (earlier := [each.path for each in job.outputs.stored if each.path.exists()]):
            observer.notice(f"{earlier[0]} was left as it was.")
        else:
            with runner.writer.joined(layouts, progress.counts):
                places = {each.tag for each in found}
                runner.write(only_found(places, runner.read(tasks)), progress)
        observer.notice(f"Found {len(found):,} of the {n:,} that were wanted.")
        return Surveyed(None, runner.rule.report(), cap)


@contextmanager
def _surveying(
    job: Job, observer: JobObserver, stdout: BinaryIO | None = None
) -> Iterator[_Survey]:
    """It needs no journal, since it always has a cache."""
    if job.resume:
        raise InputError(
            "--estimate, --count and --find go on from the cache, not from a job. Drop --resume."
        )
    inputs = find_shards(job.inputs, job.reading, to_folders=job.outputs.are_folders)
    rule, stops_at_cap = job.make_rule(observer, is_pilot=True)
    rule = rule.for_new_run(on_cap="raise" if stops_at_cap else "unknown")
    job.refuse_overwrites(inputs, rule.options["cache"])
    sources = Sources(inputs.shards, twice=True, is_over=lambda: False)
    sources.check(inputs.shards, is_costly=True, sets_aside=rule.rule.on_error == "unknown")
    with ExitStack() as stack:
        state = job.state and stack.enter_context(open_state(job.state, rule, is_alone=True))
        setup = job.setup(rule, inputs.is_single, is_table=True)
        unsaved = state.unsaved if state else None
        runner = stack.enter_context(open_runner(rule, setup, None, unsaved, observer, stdout))
        tasks = [Task(shard, n) for n, shard in enumerate(inputs.shards)]
        try:
            yield _Survey(runner, tasks, sources)
        except InputError:
            observer.stopped(rule.report())
            raise
