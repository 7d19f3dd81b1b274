"""Send each decided record to the output for its answer."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from askless.api.rule import Rule
from askless.cli.terminal import say
from askless.errors import InputError
from askless.files.atomic import is_special
from askless.files.records import Format, Record, Source
from askless.files.streams import STANDARD_STREAM, open_output
from askless.files.writers import output_format, write_records
from askless.jobs.verdicts import Verdict
from askless.reports.report import Report
from askless.reports.timeline import Spending, Timeline, milestones

Send = Callable[[Record, Verdict], None]


class Outputs(NamedTuple):
    kept: Path
    rejected: Path | None
    failures: Path | None

    @property
    def piped(self) -> bool:
        return STANDARD_STREAM in self

    @property
    def files(self) -> list[Path]:
        return [path for path in self if path and path != STANDARD_STREAM and not is_special(path)]

    @property
    def resumable(self) -> bool:
        """Whether they can all be written again from the start."""
        return bool(self.files) and set(self) <= {*self.files, Path(os.devnull), None}


@dataclass
class Tally:
    kept: int = 0
    rejected: int = 0
    unknown: int = 0
    failed: int = 0
    undecided: int = 0
    """Left unknown for a reason that is not the record's, such as the spending cap."""

    def __str__(self) -> str:
        counts = vars(self)
        parts = [f"{count:,} {name}" for name, count in counts.items() if count or name == "kept"]
        total = sum(counts.values())
        return f"{total:,} record{'' if total == 1 else 's'}: {', '.join(parts)}"


class Sorter:
    """Writes and counts decided records. Unknown answers go with the rejected ones."""

    def __init__(self, rule: Rule, source: Source, stdout: BinaryIO) -> None:
        self.tally = Tally()
        self._source = source
        self._stdout = stdout
        self._on_error = rule.on_error
        self._records, self._spent = 0, 0.0
        self._spending: Spending = []
        self._milestones = milestones()
        self._next_milestone = next(self._milestones)
        self._grounds = ["answer", "because"]
        if rule.report().budget:
            self._grounds.append("exact")
        if rule.max_spend is not None:
            self._grounds.append("reason")

    @contextmanager
    def outputs(self, paths: Outputs, *, values: bool) -> Iterator[Send]:
        """Open the outputs. Files take their names only if the block ends normally."""
        kept, rejected, failures = paths
        extra = ["values"] if values else []
        with (
            self._output(kept, extra) as keep,
            self._output(rejected, [*self._grounds, *extra]) as reject,
            self._output(failures, ["position", "errors", *extra]) as set_aside,
        ):
            fail = set_aside if failures else self._warn

            def send(record: Record, verdict: Verdict) -> None:
                self._note(verdict.cost)
                if verdict.answer:
                    keep(record, verdict)
                    self.tally.kept += 1
                elif verdict.answer is False:
                    reject(record, verdict)
                    self.tally.rejected += 1
                elif verdict.reason:
                    if not self.tally.undecided:
                        place = self._place(record)
                        say(f"askless: {place} is the first left undecided: {verdict.reason}")
                    reject(record, verdict)
                    self.tally.undecided += 1
                elif verdict.errors and self._on_error == "unknown":
                    fail(record, verdict)
                    self.tally.failed += 1
                else:
                    reject(record, verdict)
                    self.tally.unknown += 1

            yield send

    def timeline(self, report: Report) -> Timeline:
        """The written order was not run, so its line is straight, at the report's estimate."""
        written = self._records * report.estimated_written_cost / max(report.items, 1)
        line = [*self._spending, (self._records, self._spent)]
        return Timeline([(self._records, written)], {report.strategy: line}, report.unit, True)

    def _note(self, cost: float) -> None:
        self._records += 1
        self._spent += cost
        if self._records == self._next_milestone:
            self._spending.append((self._records, self._spent))
            self._next_milestone = next(self._milestones)

    @contextmanager
    def _output(self, path: Path | None, added: list[str]) -> Iterator[Send]:
        if path is None:
            yield lambda record, verdict: None
            return
        format = output_format(path, self._source)
        piped = path == STANDARD_STREAM
        if piped and format is Format.PARQUET and self._stdout.isatty():
            raise InputError("Parquet is not for a terminal. Give --output FILE.")
        with (
            nullcontext(self._stdout) if piped else open_output(path) as stream,
            write_records(stream, format, self._source, [f"askless_{a}" for a in added]) as write,
        ):

            def send(record: Record, verdict: Verdict) -> None:
                try:
                    write(record, [self._field(name, record, verdict) for name in added])
                except UnicodeEncodeError as error:
                    raise InputError(
                        f"{self._place(record)}: it holds text that is not valid Unicode."
                    ) from error
                if piped:
                    stream.flush()  # Checks are slow, and the next command is waiting.

            yield send

    def _field(self, name: str, record: Record, verdict: Verdict) -> object:
        return record.position if name == "position" else getattr(verdict, name)

    def _warn(self, record: Record, verdict: Verdict) -> None:
        if record.unread:
            say(f"askless: {record.unread.error}")
            return
        for check, error in verdict.errors.items():
            say(f'askless: {self._place(record)}: "{check}" failed: {error}')

    def _place(self, record: Record) -> str:
        return f"{self._source.name}, {record.position}"
