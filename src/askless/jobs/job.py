"""A whole job: shards go through a rule, and each record to the output for its answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from askless.api.decider import Decider
from askless.api.inner import Inner
from askless.api.pickling import dump_functions
from askless.errors import InputError, SpendingCapError
from askless.files.options import ReadOptions
from askless.files.streams import STANDARD_STREAM
from askless.files.urls import is_url
from askless.jobs.cost_samples import CostSampler
from askless.jobs.deciding.decisions import RecordDecider
from askless.jobs.inputs.shards import Inputs, find_shards
from askless.jobs.inputs.sources import Sources
from askless.jobs.inputs.tasks import Task, remaining_tasks
from askless.jobs.loading import load_decider, split_reference
from askless.jobs.observer import JobObserver, Progress, RecordCounts
from askless.jobs.outputs.destinations import Destinations
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.jobs.outputs.written import Written, shard_key
from askless.jobs.parallel import Workers
from askless.jobs.resuming.history import History, fixed_settings, open_history
from askless.jobs.resuming.pilots import pilot_cache
from askless.jobs.resuming.restarts import Restart
from askless.jobs.resuming.states import Checkpoints, StateFile, open_state
from askless.jobs.runner import Setup, ShardRunner, open_runner
from askless.options import one_of
from askless.options import whole as whole_number
from askless.reports.report import Report
from askless.reports.timeline import Timeline
from askless.reports.wording import counted, money
from askless.runtime.state import State
from askless.store.journal import Journal
from askless.store.results import Store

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
        save_model: Where to save the model once the table is decided.
    """

    rule: Decider | str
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
    save_model: Path | None = None

    def __post_init__(self) -> None:
        if self.outputs.failures and self.options.get("on_error") == "raise":
            raise InputError("--on-error raise stops at the first failure. Drop it, or --failures.")
        if self.state == STANDARD_STREAM:
            raise InputError("--state is read and then written, so it must be a file.")
        if self.resume and not self.outputs.resumable:
            raise InputError("--resume cannot take back what went to a pipe. Give --output FILE.")
        whole_number(self.workers, "workers")

    def run(self, observer: JobObserver | None = None, stdout: BinaryIO | None = None) -> JobResult:
        """Decide and write every record. An output of `-` goes to `stdout`, if that is given.

        Raises:
            SpendingCapError: With the result as its `partial`, once all else is done.
        """
        observer = observer or JobObserver()
        inputs = find_shards(self.inputs, self.reading, to_folders=self.outputs.are_folders)
        if any(each.is_folder for each in self.outputs.given):
            inputs = inputs._replace(is_single=False)
        self.refuse_overwrites(inputs, self.options.get("cache"))
        rule, stops_at_cap = self.make_rule(observer)
        if rule.program.gives_labels and self.outputs.rejected:
            raise InputError("A labeller rejects no record. Leave out --rejected.")
        if rule.program.is_queued and self.workers > 1:
            raise InputError("The Batch API takes all the records at once. Leave out --workers.")
        if (cache := rule.options["cache"]) and not self.options.get("cache"):
            self.refuse_overwrites(inputs, cache)
        if self.save_model and not (rule.is_table(self.whole) and rule.program.reader):
            raise InputError("--save-model needs --whole, an error budget and features.")
        rule.refuse_edits()
        progress, costs = Progress(len(inputs.shards)), CostSampler()
        sources = Sources(
            inputs.shards,
            twice=rule.is_table(self.whole),
            is_over=lambda: stops_at_cap and progress.current.undecided > 0,
        )
        with ExitStack() as stack:
            self.outputs.claim(stack, has_workers=self.workers > 1)
            layouts = sources.layouts(self.outputs)
            state = None
            if self.state:
                state = stack.enter_context(
                    open_state(self.state, rule, is_alone=self.workers == 1)
                )
            history = self._open_history(stack, rule, inputs, observer)
            journal, unsaved = (
                history.journal if history else None,
                state.unsaved if state else None,
            )
            start = Restart(rule, history)
            start.rule.stop_at_failure()
            if stops_at_cap:
                start.rule.expect_resuming()
            if history and not history.is_empty:
                spent = money(start.rule.spent, rule.program.currency)
                after = f" after {history.records:,} records" if history.records else ""
                observer.notice(f"Resuming{after}, with {spent} spent.")
            if state:
                state.rule = start.rule
            setup = self.setup(
                start.rule,
                inputs.is_single,
                is_table=rule.is_table(self.whole),
                journal=journal,
                start=start.number,
                unsaved=unsaved,
            )
            has_failed = False
            try:
                with open_runner(start.rule, setup, journal, unsaved, observer, stdout) as runner:
                    self._follow_outputs(runner.writer.written, inputs, history)
                    tasks = remaining_tasks(
                        inputs.shards, self.outputs, history, progress, observer
                    )
                    sources.check(
                        (task.shard for task in tasks),
                        is_costly=any(unit.is_costly for unit in rule.program.units),
                        sets_aside=rule.rule.on_error == "unknown",
                    )
                    runner.open = sources.open
                    with runner.writer.joined(layouts, progress.counts):
                        save = _saver(state, history)
                        self._run_tasks(runner, tasks, progress, costs, save, observer)
                    if self.save_model:
                        start.rule.rule.model().save(self.save_model)
            except InputError:
                has_failed = True
                raise
            finally:
                report = start.finish(journal)
                if has_failed:
                    observer.stopped(report)
                if isinstance(self.rule, Decider):
                    Inner(self.rule).absorb(start.rule.state(), ledgers=start.rule.summaries())
            if history and progress.counts.undecided:
                observer.notice("To finish the undecided records, raise the cap and add --resume.")
            if history and runner.has_failures:
                observer.notice("To ask about the records that failed again, add --resume.")
            if history:
                history.is_unfinished = runner.has_failures or progress.counts.undecided > 0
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

    def _open_history(
        self, stack: ExitStack, rule: Inner, inputs: Inputs, observer: JobObserver
    ) -> History | None:
        if not self.outputs.resumable:
            return None
        settings = fixed_settings(
            rule, values=self.values, is_single=inputs.is_single, is_table=rule.is_table(self.whole)
        )
        first, is_alone = self.outputs.stored[0].path, self.workers == 1
        return stack.enter_context(
            open_history(first, settings, rule, observer, resume=self.resume, is_alone=is_alone)
        )

    def _follow_outputs(self, written: Written, inputs: Inputs, history: History | None) -> None:
        if history is None:
            return
        shards = {shard_key(shard, history.journal): shard for shard in inputs.shards}
        for folder in (each for each in self.outputs.given if each.is_folder):
            if self.resume:
                written.refuse_clashes(shards, folder)
            written.follow_names(shards, folder)

    def _run_tasks(
        self,
        runner: ShardRunner,
        tasks: Sequence[Task],
        progress: Progress,
        costs: CostSampler,
        save: Callable[[State], None] | None,
        observer: JobObserver,
    ) -> None:
        rule, workers = runner.rule, None
        is_table = runner.setup.is_table
        if self.workers > 1:
            source = self.rule
            functions = source if isinstance(source, str) else dump_functions(rule.program)
            workers = Workers(functions, self.workers, runner, observer)
        learner = workers or rule
        checkpoints = Checkpoints(lambda: save(learner.state()) if save else None)

        def count(records: int, cost: float) -> None:
            costs.add(records, cost)
            if not is_table:  # Its model would meet the very records that it has learned from.
                checkpoints.count(records)

        runner.recorder.on_written = count
        progress.spent = "" if workers else rule.status
        with nullcontext() if is_table else observer.progress(progress):  # A table shows its own.
            if workers:
                workers.run(tasks, progress)
            else:
                runner.write(runner.decide(tasks), progress)

    def make_rule(self, observer: JobObserver, *, is_pilot: bool = False) -> tuple[Inner, bool]:
        """A rule for this run alone, which goes on past the cap, and whether that is an error."""
        rule = load_decider(self.rule) if isinstance(self.rule, str) else self.rule
        options = {name: value for name, value in self.options.items() if value is not None}
        if self.outputs.failures:
            options["on_error"] = "unknown"
        if not (options.get("cache") or Inner(rule).options["cache"]):
            options["cache"] = pilot_cache(Inner(rule), observer, is_pilot=is_pilot)
        on_cap = one_of(options.get("on_cap", rule.on_cap), "on_cap", ("raise", "unknown"))
        return Inner(rule).for_new_run(**options | {"on_cap": "unknown"}), on_cap == "raise"

    def setup(
        self,
        rule: Inner,
        is_single: bool,
        *,
        is_table: bool,
        journal: Journal | None = None,
        start: int = 0,
        unsaved: Store | None = None,
    ) -> Setup:
        program = rule.program
        script = split_reference(self.rule)[0] if isinstance(self.rule, str) else None
        checks = frozenset(check.name for check in program.checks) if self.values else None
        return Setup(
            self.outputs,
            RecordDecider(script, rule.concurrency(self.concurrency), checks, program.gives_labels),
            journal.path if journal else None,
            start,
            unsaved.path if unsaved else None,
            is_single,
            is_table,
            self.strict,
            refuses_changes=is_single and not (journal and journal.fact("damaged", bool)),
            # A table is decided again from its results, as shards are after an edit.
            keeps_every_call=rule.is_priced and bool(start) and (is_table or not is_single),
        )

    def refuse_overwrites(self, inputs: Inputs, cache: Path | str | None) -> None:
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
            yield from [
                ("--state", self.state),
                ("--save-model", self.save_model),
                ("--cache", Path(cache) if cache else None),
            ]
            yield from self.other_writes.items()

        refuse_overwrites(reads(), writes())


def _saver(state: StateFile | None, history: History | None) -> Callable[[State], None] | None:
    """Where to keep what is learned, in case of a kill."""
    if state:
        return state.save
    return (lambda learned: history.journal.set_fact("learned", learned)) if history else None
