"""Write each decided record to the output for its answer."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from askless.api.rule import Rule
from askless.errors import InputError
from askless.files.atomic import is_special
from askless.files.records import Format, Record, Source
from askless.files.streams import STANDARD_STREAM, open_output
from askless.files.writers import layout_for, output_format, write_records
from askless.jobs.decisions import PlainDecision
from askless.jobs.observer import JobObserver, RecordCounts

Write = Callable[[Record, PlainDecision], None]


class OutputPaths(NamedTuple):
    """Where each kind of record goes. `-` is standard output, and None is nowhere."""

    kept: Path
    rejected: Path | None = None
    failures: Path | None = None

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


class OutputWriter:
    """Writes and counts decided records. Unknown answers go with the rejected ones."""

    def __init__(
        self, rule: Rule, source: Source, observer: JobObserver, stdout: BinaryIO | None
    ) -> None:
        self.counts = RecordCounts()
        self._source, self._observer, self._stdout = source, observer, stdout
        self._tolerates_errors = rule.on_error == "unknown"
        self._rejection_fields = ["answer", "because"]
        if rule.report().budget:
            self._rejection_fields.append("exact")
        if rule.max_spend is not None:
            self._rejection_fields.append("reason")

    @contextmanager
    def open(self, paths: OutputPaths, *, values: bool) -> Iterator[Write]:
        """Open the outputs. Files take their names only if the block ends normally."""
        extra = ["values"] if values else []
        with (
            self._open_one(paths.kept, extra) as keep,
            self._open_one(paths.rejected, [*self._rejection_fields, *extra]) as reject,
            self._open_one(paths.failures, ["position", "errors", *extra]) as set_aside,
        ):
            fail = set_aside if paths.failures else self._warn_of_failure

            def write(record: Record, decision: PlainDecision) -> None:
                if decision.answer:
                    keep(record, decision)
                    self.counts.kept += 1
                elif decision.answer is False:
                    reject(record, decision)
                    self.counts.rejected += 1
                elif decision.reason:
                    if not self.counts.undecided:
                        self._observer.warning(
                            f"{self._place(record)} is the first left undecided: {decision.reason}"
                        )
                    reject(record, decision)
                    self.counts.undecided += 1
                elif decision.errors and self._tolerates_errors:
                    fail(record, decision)
                    self.counts.failed += 1
                else:
                    reject(record, decision)
                    self.counts.unknown += 1

            yield write

    @contextmanager
    def _open_one(self, path: Path | None, added: list[str]) -> Iterator[Write]:
        """An output whose records gain the `added` fields, each with the prefix askless_."""
        if path is None:
            yield lambda record, decision: None
            return
        format = output_format(path, self._source)
        pipe = (self._stdout or sys.stdout.buffer) if path == STANDARD_STREAM else None
        if pipe and format is Format.PARQUET and pipe.isatty():
            raise InputError("Parquet is not for a terminal. Give --output FILE.")
        layout = layout_for(format, [self._source], scan=False)
        with (
            nullcontext(pipe) if pipe else open_output(path) as stream,
            write_records(stream, layout, [f"askless_{a}" for a in added]) as writer_for,
        ):
            append = writer_for(self._source)

            def write(record: Record, decision: PlainDecision) -> None:
                cells = [getattr(record if a == "position" else decision, a) for a in added]
                try:
                    append(record, cells)
                except UnicodeEncodeError as error:
                    raise InputError(
                        f"{self._place(record)}: it holds text that is not valid Unicode."
                    ) from error
                if pipe:
                    pipe.flush()  # Checks are slow, and the next command is waiting.

            yield write

    def _warn_of_failure(self, record: Record, decision: PlainDecision) -> None:
        if record.unread:
            self._observer.warning(str(record.unread.error))
            return
        for check, error in decision.errors.items():
            self._observer.warning(f'{self._place(record)}: "{check}" failed: {error}')

    def _place(self, record: Record) -> str:
        return f"{self._source.name}, {record.position}"
