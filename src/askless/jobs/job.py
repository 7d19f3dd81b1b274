"""A whole job: an input goes through a rule, and each record to the output for its answer."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from askless.api.rule import Rule
from askless.errors import InputError
from askless.files.atomic import remove_drafts
from askless.files.records import Format, ReadOptions, read_records
from askless.files.streams import STANDARD_STREAM
from askless.jobs.decisions import RecordDecider
from askless.jobs.driving import concurrency_for
from askless.jobs.loading import load_rule, split_reference
from askless.jobs.observer import JobObserver, RecordCounts
from askless.jobs.outputs import OutputPaths, OutputWriter
from askless.jobs.overwrites import refuse_overwrites
from askless.jobs.records import decide_records
from askless.jobs.resuming import open_history
from askless.jobs.spending import SpendingLog
from askless.reports.report import Report
from askless.reports.timeline import Timeline


class JobResult(NamedTuple):
    counts: RecordCounts
    report: Report
    timeline: Timeline


@dataclass(frozen=True)
class Job:
    """What to run, on what, and where to write. Conflicting settings are refused at once.

    For example, `Job("rules.py:keep", Path("in.csv"), OutputPaths(Path("kept.csv"))).run()`.

    Args:
        reference: FILE.py:RULE, or a learned rule's .json file.
        input: A file, a folder of text files, or `-` for standard input.
        format: The input's format, where its suffix does not say.
        state: The file from which what was learned is loaded, and to which it is saved.
        resume: Whether to continue from where a killed or failed run stopped.
        values: Whether to add what the checks returned to each record.
        workers: How many processes decide records.
        concurrency: How many calls run at once in each process.
        options: Arguments of `Rule` that replace the rule's own, unless they are None.
    """

    reference: str
    input: Path
    outputs: OutputPaths
    format: Format | None = None
    state: Path | None = None
    resume: bool = False
    values: bool = False
    workers: int = 1
    concurrency: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.outputs.failures and self.options.get("on_error") == "raise":
            raise InputError("--on-error raise stops at the first failure. Drop it, or --failures.")
        if self.state == STANDARD_STREAM:
            raise InputError("--state is read and then written, so it must be a file.")
        self.refuse_overwrites({})
        if self.resume and not self.outputs.resumable:
            raise InputError("--resume cannot take back what went to a pipe. Give --output FILE.")

    def refuse_overwrites(self, other_writes: Mapping[str, Path | None]) -> None:
        """Raise if the job's files, and any others that its caller will write, are not distinct."""
        reads = {"FILE.py": split_reference(self.reference)[0], "INPUT": self.input}
        writes = dict(zip(["--output", "--rejected", "--failures"], self.outputs, strict=True))
        refuse_overwrites(reads, {**writes, "--state": self.state, **other_writes})

    def run(self, observer: JobObserver | None = None, stdout: BinaryIO | None = None) -> JobResult:
        """Decide and write every record. An output of `-` goes to `stdout`, if that is given."""
        observer = observer or JobObserver()
        rule = self._load_rule()
        source = read_records(self.input, ReadOptions(self.format))
        _load_state(rule, self.state)
        decider = RecordDecider(
            self.reference, concurrency_for(rule, self.concurrency), self.values
        )
        spending = SpendingLog()
        with ExitStack() as stack:
            history = None
            if self.outputs.resumable:
                files = self.outputs.files
                history = stack.enter_context(
                    open_history(files[0], rule, observer, values=self.values, resume=self.resume)
                )
                rule = history.rule
                for path in files:
                    remove_drafts(path)
            decide = partial(decide_records, rule, decider, self.workers)
            writer = OutputWriter(rule, source, observer, stdout)
            with (
                _saving_state(rule, self.state),
                writer.open(self.outputs, values=self.values) as write,
                observer.progress(writer.counts),
                closing(history.decide(source, decide) if history else decide(source)) as decided,
            ):
                for record, decision in decided:
                    spending.add(decision.cost)
                    write(record, decision)
        report = rule.report()
        return JobResult(writer.counts, report, spending.timeline(report))

    def _load_rule(self) -> Rule:
        rule = load_rule(self.reference)
        options = {name: value for name, value in self.options.items() if value is not None}
        if self.outputs.failures:
            options["on_error"] = "unknown"
        # The merge keeps anything that the file itself has loaded into its rule.
        return rule.replace(**options).merge(rule) if options else rule


def _load_state(rule: Rule, path: Path | None) -> None:
    if path and path.exists():
        rule.load(path)
    elif path:
        rule.save(path)  # If it cannot be written, fail before anything is paid for.


@contextmanager
def _saving_state(rule: Rule, path: Path | None) -> Iterator[None]:
    """Save what is learned. It was paid for, so it is saved after a failure too."""
    if path is None:
        yield
        return
    try:
        yield
    except BaseException:
        # The outputs are discarded, so the budget that they earned must go too. A copy has none.
        copy(rule).save(path)
        raise
    rule.save(path)
