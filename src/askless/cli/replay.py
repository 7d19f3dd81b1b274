"""`askless replay`: compare strategies on a trace."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated

from typer import Context, Option

from askless.cli.drawings import Page, check_drawings, write_page
from askless.cli.flags import (
    Confidence,
    CostTable,
    Encoding,
    Features,
    JsonResult,
    MaxError,
    MinPrecision,
    MinRecall,
    OutcomeLog,
    Quoting,
    Sheet,
    TraceOrRule,
    parse_strategy,
)
from askless.cli.terminal import say, show
from askless.files.options import reading_tables
from askless.offline.replay import compare
from askless.offline.replay_inputs import trace_to_replay
from askless.reports.progress import live_status

_DEFAULTS = ["written", "cheapest", "adaptive"]


def replay(
    context: Context,
    trace: TraceOrRule,
    costs: CostTable = None,
    log: OutcomeLog = None,
    strategy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help=f"Strategies or saved plans. [default: {', '.join(_DEFAULTS)}]"
        ),
    ] = None,
    items: Annotated[
        int | None, Option(metavar="N", min=1, help="Cut or repeat the trace to this many items.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="Seed the random choices.")] = None,
    as_json: JsonResult = False,
    report: Page = None,
    max_error: MaxError = None,
    min_precision: MinPrecision = None,
    min_recall: MinRecall = None,
    confidence: Confidence = None,
    features: Features = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Compare what strategies would cost on recorded outcomes.

    Give a trace (the folder that record writes). Nothing is called. A strategy orders the checks:
    written keeps your order, cheapest goes by price, and adaptive learns as it goes. Add an error
    budget to see what it would save, and how many answers would be wrong.
    """
    context.with_resource(reading_tables(encoding, quoting, sheet))
    check_drawings(report=report)
    names = [parse_strategy(n.strip()) for given in strategy or _DEFAULTS for n in given.split(",")]
    recorded, note = trace_to_replay(trace, costs, log, features or ())
    if note:
        say(note)
    subject = shorten(Path(trace).absolute().name if costs is None else trace, 200)
    with live_status(f"Replaying {subject}"):
        comparison = compare(
            recorded,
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
        write_page(report, "replay", subject, [comparison], comparison.pictures())
