"""A whole job: shards go through a rule, and each record to the output for its answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from askless.api.pickling import dump_functions
from askless.api.rule import Rule, engine_of, for_new_run, merge_run, options_of, save_state
from askless.errors import InputError, SpendingCapError
from askless.files.options import ReadOptions
from askless.files.streams import STANDARD_STREAM
from askless.files.urls import is_url
from askless.jobs.decisions import RecordDecider
from askless.jobs.destinations import Destinations
from askless.jobs.driving import concurrency_for
from askless.jobs.loading import load_rule, split_reference
from askless.jobs.observer import JobObserver, Progress, RecordCounts
from askless.jobs.overwrites import refuse_overwrites
from askless.jobs.parallel import Workers
from askless.jobs.restarts import Restart
from askless.jobs.resuming import History, fixed_settings, open_history
from askless.jobs.runner import Setup, ShardRunner, open_runner
from askless.jobs.shards import Inputs, find_shards
from askless.jobs.sources import Sources
from askless.jobs.spending import CostSampler
from askless.jobs.states import Checkpoints, StateFile, open_state
from askless.jobs.tasks import Task, remaining_tasks
from askless.jobs.written import Written, shard_key
from askless.options import one_of
from askless.options import whole as whole_number
from askless.reports.report import Report
from askless.reports.timeline import Timeline
from askless.reports.wording import counted
from askless.runtime.state import State

_FLAGS = ("--output", "--rejected", "--failures")


class JobResult(NamedTuple):
    """What `askless.run` returns.

    Attributes:
        counts: How many records were kept, rejected, unknown, failed and undecided.
        report: What was asked and spent.
        timeline: The cost as the records went by. `timeline.figure()` draws it.
    """

    counts: RecordCounts
    report: Report
    timeline: Timeline


@dataclass(frozen=True)
class Job:
    """What to run, on what, and where to write. `askless.run` describes the settings.

    Args:
        options: Arguments of `Rule` that replace the rule's own, unless they are None.
        other_writes: Files that the caller will write, by their flags.
    """

    rule: Rule | str
    inputs: Sequence[str]
    outputs: Destinations
    reading: ReadOptions = field(default_factory=ReadOptions)
    state: Path | None = None
    resume: bool = False
    values: bool = False
    workers: int = 1
    concurrency: int | None = None
    whole: bool = False
    strict: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    other_writes: Mapping[str, Path | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.outputs.failures and self.options.get("on_error") == "raise":
            raise InputError("--on-error raise stops at the first failure. Drop it, or --failures.")
        if self.state == STANDARD_STREAM:
            raise InputError("--state is read and then written, so it must be a file.")
        if self.resume and not self.outputs.resumable:
            raise InputError("--resume cannot take back what went to a pipe. Give --output FILE.")
        if whole_number(self.workers, "workers") > 1 and self.whole:
            raise InputError(
                "--whole decides all the records together, so it cannot have --workers. "
                "Use --concurrency."
            )

    def run(self, observer: JobObserver | None = None, stdout: BinaryIO | None = None) -> JobResult:
        """Decide and write every record. An output of `-` goes to `stdout`, if that is given.

        Raises:
            SpendingCapError: With the result as its `partial`, once all else is done.
        """
        observer = observer or JobObserver()
        inputs = find_shards(self.inputs, self.reading, to_folders=self.outputs.are_folders)
        if any(each.is_folder for each in self.outputs.given):
            inputs = inputs._replace(is_single=False)
        self._refuse_overwrites(inputs, self.options.get("cache"))
        rule, stops_at_cap = self._make_rule()
        if (cache := options_of(rule)["cache"]) and not self.options.get("cache"):
            self._refuse_overwrites(inputs, cache)
        progress, costs = Progress(len(inputs.shards)), CostSampler()
        sources = Sources(
            inputs.shards,
            twice=self._is_table(rule),
            is_over=lambda: stops_at_cap and progress.current.undecided > 0,
        )
        program = engine_of(rule).program
        if results := engine_of(rule).cache:
            results.refuse_edits()

        with ExitStack() as stack:
            self.outputs.claim(stack, has_workers=self.workers > 1)
            layouts = sources.layouts(self.outputs)
            state = stack.enter_context(open_state(self.state, rule)) if self.state else None
            history = None
            if self.outputs.resumable:
                settings = fixed_settings(rule, values=self.values, is_single=inputs.is_single)
                first = self.outputs.stored[0].path
                history = stack.enter_context(
                    open_history(first, settings, program, observer, resume=self.resume)
                )
            written = self._written(inputs, history)
            start = Restart(rule, history, is_table=self._is_table(rule))
            if state:
                state.rule = start.rule
            tasks = remaining_tasks(inputs.shards, self.outputs, history, progress, observer)
            sources.check(
                (task.shard for task in tasks),
                is_costly=any(unit.is_costly for unit in program.units),
                sets_aside=rule.on_error == "unknown",
            )
            setup = self._setup(start.rule, history, inputs.is_single)
            try:
                with open_runner(start.rule, setup, observer, stdout) as runner:
                    runner.open, runner.writer.written = sources.open, written
                    with runner.writer.joined(layouts, progress.counts):
                        save = _saver(state, history)
                        self._run_tasks(runner, tasks, progress, costs, save, observer)
            finally:
                report = start.finish()
                if isinstance(self.rule, Rule):
                    merge_run(self.rule, start.rule)
            if history and progress.counts.undecided:
                history.is_cut_short = True
                observer.notice("To finish the undecided records, raise the cap and add --resume.")
        # A state also counts what the cap left undecided in earlier runs, and since then decided.
        report = replace(report, undecided=progress.counts.undecided)
        result = JobResult(progress.counts, report, costs.timeline(report))
        # An output that is not this run's must not pass for it, whatever on_cap says.
        if report.undecided and (stops_at_cap or runner.writer.has_kept_earlier):
            raise SpendingCapError(
                f"The job reached its max_spend, and left {counted(report.undecided, 'record')} "
                "undecided. Raise max_spend, and resume it.",
                result,
            )
        return result

    def _written(self, inputs: Inputs, history: History | None) -> Written:
        if history is None:
            return Written(None)
        written = Written(history.journal, history.wrote.values())
        shards = {shard_key(shard, history.journal): shard for shard in inputs.shards}
        for folder in (each for each in self.outputs.given if each.is_folder):
            if self.resume:
                written.refuse_clashes(shards, folder)
            written.follow_names(shards, folder)
        return written

    def _run_tasks(
        self,
        runner: ShardRunner,
        tasks: Sequence[Task],
        progress: Progress,
        costs: CostSampler,
        save: Callable[[State], None] | None,
        observer: JobObserver,
    ) -> None:
        rule, workers = runner.driver.rule, None
        is_table = self._is_table(rule)
        if self.workers > 1:
            source = self.rule
            functions = (
                source if isinstance(source, str) else dump_functions(engine_of(rule).program)
            )
            workers = Workers(functions, self.workers, runner, observer)
        learner = workers or engine_of(rule)
        checkpoints = Checkpoints(lambda: save(learner.state()) if save else None)

        def count(records: int, cost: float) -> None:
            costs.add(records, cost)
            if not is_table:  # Its model would meet the very records that it has learned from.
                checkpoints.count(records)

        runner.recorder.on_written = count
        with nullcontext() if is_table else observer.progress(progress):  # A table shows its own.
            if workers:
                workers.run(tasks, progress)
            else:
                runner.write(runner.decide(tasks, whole=is_table), progress)

    def _is_table(self, rule: Rule) -> bool:
        """Without a budget and features, a whole table gains nothing over a stream."""
        policy = engine_of(rule).policy
        return bool(self.whole and policy.auditor and policy.stand_in)

    def _make_rule(self) -> tuple[Rule, bool]:
        """A rule for this run alone, which goes on past the cap, and whether that is an error."""
        rule = load_rule(self.rule) if isinstance(self.rule, str) else self.rule
        options = {name: value for name, value in self.options.items() if value is not None}
        if self.outputs.failures:
            options["on_error"] = "unknown"
        on_cap = one_of(options.get("on_cap", rule.on_cap), "on_cap", ("raise", "unknown"))
        return for_new_run(rule, **options | {"on_cap": "unknown"}), on_cap == "raise"

    def _setup(self, rule: Rule, history: History | None, is_single: bool) -> Setup:
        script = split_reference(self.rule)[0] if isinstance(self.rule, str) else None
        checks = frozenset(check.name for check in rule.checks) if self.values else None
        return Setup(
            self.outputs,
            RecordDecider(script, concurrency_for(rule, self.concurrency), checks),
            history.journal.path if history else None,
            self.state,
            is_single,
            self.strict,
            refuses_changes=is_single and not (history and history.damaged),
        )

    def _refuse_overwrites(self, inputs: Inputs, cache: Path | str | None) -> None:
        def reads() -> Iterator[tuple[str, Path]]:
            yield from ((f"INPUT {folder}", folder) for folder in inputs.folders)
            if isinstance(self.rule, str):
                yield "FILE.py", split_reference(self.rule)[0]
            for shard in inputs.shards:
                if not is_url(shard.location):
                    yield "INPUT" if len(inputs.shards) == 1 else f"INPUT {shard}", shard.path

        def writes() -> Iterator[tuple[str, Path | None]]:
            for flag, output in zip(_FLAGS, self.outputs, strict=True):
                yield flag, output.path if output else None
                if output and output.is_folder:
                    yield from ((f"{flag} for {s}", output.file_for(s)) for s in inputs.shards)
            yield from [("--state", self.state), ("--cache", Path(cache) if cache else None)]
            yield from self.other_writes.items()

        refuse_overwrites(reads(), writes())


def _saver(state: StateFile | None, history: History | None) -> Callable[[State], None] | None:
    """Where to keep what is learned, in case of a kill."""
    if state:
        return state.save
    return (lambda learned: save_state(learned, history.learned_path)) if history else None
