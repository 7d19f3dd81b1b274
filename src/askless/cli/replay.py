"""`askless replay`: compare strategies on a trace."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from askless.cli.drawings import Page, check_drawings, write_page
from askless.cli.flags import (
    Confidence,
    Encoding,
    Features,
    JsonResult,
    MaxError,
    MinPrecision,
    MinRecall,
    Quoting,
    parse_strategy,
)
from askless.cli.terminal import say, show
from askless.files.options import reading_tables
from askless.files.traces import read_trace
from askless.offline.replay import compare
from askless.reports.progress import live_status

_DEFAULTS = ["written", "cheapest", "adaptive"]


def replay(
    context: Context,
    trace: Annotated[Path, Argument(metavar="TRACE", help="A folder made by askless record.")],
    strategy: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"Names or saved plans. [default: {', '.join(_DEFAULTS)}]"),
    ] = None,
    items: Annotated[
        int | None, Option(metavar="N", min=1, help="Cut or cycle the trace to this length.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="The strategies' seed.")] = None,
    as_json: JsonResult = False,
    report: Page = None,
    max_error: MaxError = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    confidence: Confidence = None,
    features: Features = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
) -> None:
    """Run strategies over a trace from a cold start, and charge each for what it asks."""
    context.with_resource(reading_tables(encoding, quoting))
    check_drawings(report=report)
    names = [parse_strategy(n.strip()) for given in strategy or _DEFAULTS for n in given.split(",")]
    with live_status(f"Replaying {trace}"):
        comparison = compare(
            read_trace(trace, features or ()),
            names,
            items,
            seed=seed,
            max_error=max_error,
            min_precision=min_precision,
            min_recall=min_recall,
            confidence=confidence,
        )
    show(comparison, as_json=as_json)
    if features and not comparison.best.report.budget:
        say("A stand-in answers only within a budget. Add one, as in: --max-error 0.05")
    if report:
        write_page(report, "replay", trace.absolute().name, [comparison], comparison.pictures())
