"""`askless run`: stream records through a rule."""

import enum
import sys
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from askless.cli.drawings import Page, check_drawings, write_page
from askless.cli.flags import (
    Confidence,
    Features,
    InputFormat,
    InputPath,
    JsonReport,
    MaxError,
    MinPrecision,
    MinRecall,
    RuleReference,
    parse_strategy,
)
from askless.cli.terminal import claim_stdout, say
from askless.files.streams import STANDARD_STREAM, input_name
from askless.files.values import to_json
from askless.jobs.driving import CONCURRENCY
from askless.jobs.job import Job
from askless.jobs.observer import JobObserver, RecordCounts
from askless.jobs.outputs import OutputPaths
from askless.reports.progress import live_status


class OnError(enum.StrEnum):
    RAISE = "raise"
    UNKNOWN = "unknown"


def run(
    reference: RuleReference,
    input: InputPath,
    output: Annotated[
        Path | None, Option(help="Write kept records here, not to standard output.")
    ] = None,
    rejected: Annotated[
        Path | None, Option(help="Write the other records here, with their deciding checks.")
    ] = None,
    state: Annotated[
        Path | None, Option(help="Load what was learned from here, and save it at the end.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from where a killed or failed run stopped.")
    ] = False,
    values: Annotated[bool, Option("--values", help="Add what the checks returned.")] = False,
    as_json: JsonReport = False,
    report: Page = None,
    format: InputFormat = None,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="A strategy or a saved plan, over the rule's own.")
    ] = None,
    on_error: Annotated[
        OnError | None, Option(help="Stop when a failed check matters, or go on.")
    ] = None,
    failures: Annotated[Path | None, Option(help="Write failed records here, and go on.")] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Use this seed instead of the rule's.")
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", min=1, help="Decide records in this many processes.")
    ] = 1,
    concurrency: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"Run this many calls at once in each process; {CONCURRENCY} for an async rule.",
        ),
    ] = None,
    max_spend: Annotated[
        float | None, Option(metavar="PRICE", help="Make no call that would pass this total.")
    ] = None,
    price_per_second: Annotated[
        float | None, Option(metavar="PRICE", help="Converts time where other checks have prices.")
    ] = None,
    max_error: MaxError = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    confidence: Confidence = None,
    features: Features = None,
) -> None:
    """Stream records through a rule, and keep those for which it is true."""
    check_drawings(report=report)
    outputs = OutputPaths(
        _or_dash(output) or STANDARD_STREAM, _or_dash(rejected), _or_dash(failures)
    )
    options = {
        "strategy": strategy and parse_strategy(strategy),
        "on_error": on_error and on_error.value,
        "price_per_second": price_per_second,
        "max_spend": max_spend,
        "seed": seed,
        "features": features or None,
        "max_error": max_error,
        "min_precision": min_precision,
        "min_recall": min_recall,
        "confidence": confidence,
    }
    job = Job(
        reference, input, outputs, format, state, resume, values, workers, concurrency, options
    )
    job.refuse_overwrites({"--report": report})

    with claim_stdout() as stdout:
        observer = _TerminalObserver(show_progress=not (outputs.piped and stdout.isatty()))
        counts, summary, timeline = job.run(observer, stdout)
        if as_json:
            text = to_json(summary.to_dict() | {"records": asdict(counts)})
            (sys.stderr.buffer if outputs.piped else stdout).write(f"{text}\n".encode())
        else:
            Console(stderr=True).print(summary)
            say(str(counts))
        if report:
            subject = f"{Path(input_name(input)).name}, {counts}"
            write_page(report, "run", subject, [summary], [*summary.pictures(), timeline.figure()])


@dataclass
class _TerminalObserver(JobObserver):
    show_progress: bool

    def notice(self, message: str) -> None:
        say(message)

    def warning(self, message: str) -> None:
        say(f"askless: {message}")

    def progress(self, counts: RecordCounts) -> AbstractContextManager[object]:
        return live_status(counts, enabled=self.show_progress)


def _or_dash(path: Path | None) -> Path | None:
    """Spell standard output as `-`: after `claim_stdout`, its other names mean standard error."""
    return STANDARD_STREAM if path in (Path("/dev/stdout"), Path("/dev/fd/1")) else path
