"""Send each decided record to the output for its answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from askless import Decision, Rule
from askless.cli.loading import describe
from askless.cli.terminal import say
from askless.errors import InputError
from askless.files.records import Format, Record, Source
from askless.files.streams import STANDARD_STREAM, open_output
from askless.files.values import writable
from askless.files.writers import output_format, write_records

Send = Callable[[Record, Decision], None]


@dataclass
class Tally:
    kept: int = 0
    rejected: int = 0
    unknown: int = 0
    failed: int = 0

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
        self._checks = {check.name for check in rule.checks}

    @contextmanager
    def outputs(
        self, kept: Path, rejected: Path | None, failures: Path | None, *, values: bool
    ) -> Iterator[Send]:
        """Open the outputs. Files take their names only if the block ends normally."""
        extra = ["values"] if values else []
        with (
            self._output(kept, extra) as keep,
            self._output(rejected, ["answer", "because", *extra]) as reject,
            self._output(failures, ["position", "errors", *extra]) as set_aside,
        ):
            fail = set_aside if failures else self._warn

            def send(record: Record, decision: Decision) -> None:
                if decision.value:
                    keep(record, decision)
                    self.tally.kept += 1
                elif decision.value is False:
                    reject(record, decision)
                    self.tally.rejected += 1
                elif decision.errors and self._on_error == "unknown":
                    fail(record, decision)
                    self.tally.failed += 1
                else:
                    reject(record, decision)
                    self.tally.unknown += 1

            yield send

    @contextmanager
    def _output(self, path: Path | None, added: list[str]) -> Iterator[Send]:
        if path is None:
            yield lambda record, decision: None
            return
        format = output_format(path, self._source)
        piped = path == STANDARD_STREAM
        if piped and format is Format.PARQUET and self._stdout.isatty():
            raise InputError("Parquet is not for a terminal. Give --output FILE.")
        with (
            nullcontext(self._stdout) if piped else open_output(path) as stream,
            write_records(stream, format, self._source, [f"askless_{a}" for a in added]) as write,
        ):

            def send(record: Record, decision: Decision) -> None:
                try:
                    write(record, [self._field(name, record, decision) for name in added])
                except UnicodeEncodeError as error:
                    raise InputError(
                        f"{self._place(record)}: it holds text that is not valid Unicode."
                    ) from error
                if piped:
                    stream.flush()  # Checks are slow, and the next command is waiting.

            yield send

    def _field(self, name: str, record: Record, decision: Decision) -> object:
        match name:
            case "answer":
                return decision.value
            case "because":
                return dict(decision.because)
            case "position":
                return record.position
            case "errors":
                return {check: describe(error) for check, error in decision.errors.items()}
            case _:  # Resources are left out: they are working material, and often large.
                values = decision.values.items()
                return {check: writable(value) for check, value in values if check in self._checks}

    def _warn(self, record: Record, decision: Decision) -> None:
        for check, error in decision.errors.items():
            say(f'askless: {self._place(record)}: "{check}" failed: {describe(error)}')

    def _place(self, record: Record) -> str:
        return f"{self._source.name}, {record.position}"
