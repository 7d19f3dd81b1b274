"""`askless run`: stream records through a rule."""

import enum
import sys
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, BinaryIO

from rich.console import Console
from typer import Argument, Exit, Option

from askless.api.decider import Decider
from askless.api.inner import Inner
from askless.api.running import CONCURRENCY
from askless.cli.drawings import Page, check_drawings, write_page
from askless.cli.flags import (
    Cache,
    Confidence,
    Encoding,
    Features,
    InputFormat,
    JsonReport,
    MaxError,
    MinPrecision,
    MinRecall,
    Quoting,
    RuleReference,
    Sheet,
    parse_strategy,
)
from askless.cli.terminal import INCOMPLETE, claim_stdout, say, write_view
from askless.errors import InputError, SpendingCapError
from askless.files.atomic import check_folder
from askless.files.options import ReadOptions
from askless.files.streams import input_name
from askless.files.urls import path_of
from askless.files.values import to_json
from askless.jobs import surveys
from askless.jobs.job import Job
from askless.jobs.loading import meaning_of
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.outputs.destinations import Destination, Destinations
from askless.reports.forecast import Forecast
from askless.reports.progress import live_status
from askless.runtime.alerts import FailureWarning


class Reaction(enum.StrEnum):
    RAISE = "raise"
    UNKNOWN = "unknown"


def run(
    reference: RuleReference,
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Files, patterns, folders or URLs, or - for a pipe."),
    ],
    output: Annotated[
        str | None,
        Option(metavar="PATH", help="Write kept records here. FOLDER/ gets a file for each input."),
    ] = None,
    rejected: Annotated[
        str | None,
        Option(metavar="PATH", help="Write the other records here, each with the reason."),
    ] = None,
    state: Annotated[
        Path | None, Option(help="Keep what is learned and spent in this file, from run to run.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from where an earlier run stopped.")
    ] = False,
    values: Annotated[
        bool, Option("--values", help="Add what the checks returned to each record.")
    ] = False,
    as_json: JsonReport = False,
    report: Page = None,
    format: InputFormat = None,
    strategy: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="How to order the checks: adaptive, cheapest, written or a saved plan.",
        ),
    ] = None,
    on_error: Annotated[
        Reaction | None,
        Option(help="If an answer needs a check that failed, stop or call it unknown."),
    ] = None,
    failures: Annotated[
        str | None, Option(metavar="PATH", help="Write failed records here, and go on.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seed the random choices, to repeat a run.")
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", min=1, help="Decide records in this many processes.")
    ] = 1,
    concurrency: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"Calls at once, in each process; {CONCURRENCY} for a prompt or an async rule.",
        ),
    ] = None,
    max_spend: Annotated[
        float | None,
        Option(metavar="PRICE", help="The spending cap: make no call that would pass it."),
    ] = None,
    on_cap: Annotated[
        Reaction | None,
        Option(help="If the cap leaves records undecided, exit with 3 or call them unknown."),
    ] = None,
    price_per_second: Annotated[
        float | None,
        Option(
            metavar="PRICE",
            help="What a second of a free check's time is worth, beside priced ones.",
        ),
    ] = None,
    max_error: MaxError = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    confidence: Confidence = None,
    features: Features = None,
    whole: Annotated[
        bool,
        Option("--whole", help="Read all the records first, so that an error budget saves more."),
    ] = False,
    estimate: Annotated[
        bool, Option("--estimate", help="Only forecast the bill, from a pilot that a run reuses.")
    ] = False,
    count: Annotated[
        bool, Option("--count", help="Only count the true records, or those with each label.")
    ] = False,
    within: Annotated[
        float, Option(metavar="SHARE", help="How near --count must be, as a share of the records.")
    ] = 0.01,
    find: Annotated[
        int | None, Option(metavar="N", min=1, help="Write only any N records that are true.")
    ] = None,
    save_model: Annotated[
        Path | None, Option(help="Save the stand-in to this file, for askless predict.")
    ] = None,
    cache: Cache = None,
    strict: Annotated[
        bool, Option("--strict", help="Exit with status 3 if a record has failed.")
    ] = False,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Filter or label records with a rule or a labeller from Python.

    The answers are exact, unless you set an error budget with --max-error, --min-precision or
    --min-recall. A report of what was asked and spent goes to standard error.
    """
    check_drawings(report=report)
    if estimate + count + bool(find) + bool(save_model) > 1:
        raise InputError("Give only one of --estimate, --count, --find and --save-model.")
    if save_model:
        check_folder(save_model)
    outputs = Destinations(
        Destination.of(output or "-"),
        Destination.of(rejected) if rejected else None,
        Destination.of(failures) if failures else None,
    )
    options = {
        "strategy": strategy and parse_strategy(strategy),
        "on_error": on_error and on_error.value,
        "price_per_second": price_per_second,
        "max_spend": max_spend,
        "on_cap": on_cap and on_cap.value,
        "seed": seed,
        "features": features or None,
        "max_error": max_error,
        "min_precision": min_precision,
        "min_recall": min_recall,
        "confidence": confidence,
        "cache": cache,
    }
    job = Job(
        reference,
        inputs,
        outputs,
        ReadOptions(format, encoding, quoting, sheet),
        state=state,
        resume=resume,
        values=values,
        workers=workers,
        concurrency=concurrency,
        whole=whole,
        strict=strict,
        options=options,
        other_writes={"--report": report},
        save_model=save_model,
    )

    more = f" and {len(inputs) - 1:,} more" if len(inputs) > 1 else ""
    subject = f"{Path(input_name(path_of(inputs[0]))).name}{more}"
    if isinstance(reference, Decider):  # It is from `ask`.
        subject += f", put to {Inner(reference).program.units[0].service}"
    with claim_stdout() as stdout:
        observer = _TerminalObserver(show_progress=not (outputs.piped and stdout.isatty()))
        if estimate or count or find:
            surveyed = _survey(job, observer, stdout, within if count else None, find)
            _show_survey(surveyed, stdout, subject, as_json=as_json, page=report)
            return
        is_capped = False
        try:
            counts, summary, timeline = job.run(observer, stdout)
        except SpendingCapError as cap:
            (counts, summary, timeline), is_capped = cap.partial, True
        except FailureWarning as failure:
            say(f"askless: stopped, because of --strict. {failure}")
            raise Exit(INCOMPLETE) from None
        if as_json:
            text = to_json(summary.to_dict() | {"records": asdict(counts)})
            (sys.stderr.buffer if outputs.piped else stdout).write(f"{text}\n".encode())
        else:
            Console(stderr=True).print(summary)
            if isinstance(reference, str) and (meaning := meaning_of(reference)):
                say(meaning)
            say(str(counts).replace("kept", "kept" if summary.labels is None else "labelled"))
        if save_model:
            say(f"Wrote {save_model}.")
        if report:
            # A table's records are not bought in their order.
            is_table = summary.labels is not None or (whole and summary.budget)
            pictures = [*summary.pictures(), *([] if is_table else [timeline.figure()])]
            write_page(report, "report", subject, [summary], pictures)
    if is_capped or (strict and (counts.undecided or counts.failed)):
        raise Exit(INCOMPLETE)


def _survey(
    job: Job, observer: JobObserver, stdout: BinaryIO, within: float | None, find: int | None
) -> surveys.Surveyed:
    if find:
        return surveys.find(job, observer, find, stdout)
    return (
        surveys.estimate(job, observer) if within is None else surveys.count(job, observer, within)
    )


def _show_survey(
    surveyed: surveys.Surveyed, stdout: BinaryIO, subject: str, *, as_json: bool, page: Path | None
) -> None:
    """A forecast or a count is the result, and so goes to standard output."""
    result, report, cap = surveyed
    if result is not None:
        write_view(result, stdout, as_json=as_json)
    for line in (report.bill(), *report.notes_on_bill()):
        say(line)
    if page:
        figures = [result.figure()] if isinstance(result, Forecast) else []
        write_page(page, "report", subject, [report if result is None else result], figures)
    if cap:
        raise cap


@dataclass
class _TerminalObserver(JobObserver):
    show_progress: bool

    def notice(self, message: str) -> None:
        say(message)

    def warning(self, message: str) -> None:
        say(f"askless: {message}")

    def progress(self, progress: Progress) -> AbstractContextManager[object]:
        return live_status(progress, enabled=self.show_progress)
