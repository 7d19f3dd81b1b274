"""`askless plan`: find the best order from a log or from probabilities."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated

from typer import Context, Option

import askless
from askless.cli.drawings import Page, Plot, check_drawings, write_page, write_plot
from askless.cli.flags import (
    Confidence,
    CostTable,
    Encoding,
    JsonResult,
    OutcomeLog,
    Quoting,
    Sheet,
    TraceOrRule,
)
from askless.cli.terminal import show
from askless.errors import InputError
from askless.files.offline.traces import read_trace
from askless.files.options import reading_tables
from askless.files.streams import STANDARD_STREAM
from askless.files.values import to_json
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.offline.frontier import frontier as frontier_of
from askless.offline.plan_inputs import logged, priced
from askless.planning.inputs.trace import Trace
from askless.planning.methods.registry import METHODS
from askless.reports.frontier import Frontier
from askless.reports.progress import live_status


def plan(
    context: Context,
    rule: TraceOrRule,
    costs: CostTable = None,
    log: OutcomeLog = None,
    method: Annotated[
        str, Option(metavar="NAME", help=f"The planner: auto picks one of {', '.join(METHODS)}.")
    ] = "auto",
    epsilon: Annotated[
        float | None, Option(help="For greedy-prime: the probabilities' relative error.")
    ] = None,
    gamma: Annotated[
        float | None,
        Option(help="For greedy-prime: the largest probability given as 0, times the checks."),
    ] = None,
    output: Annotated[
        Path | None, Option(help="Save the plan here, for --strategy of run and replay.")
    ] = None,
    frontier: Annotated[
        bool, Option("--frontier", help="Show what each error budget would save.")
    ] = False,
    plot: Plot = None,
    report: Page = None,
    confidence: Confidence = None,
    as_json: JsonResult = False,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Find the cheapest order in which to ask the checks.

    Give a trace (the folder that record writes), or a rule with --costs. Nothing is called.
    """
    context.with_resource(reading_tables(encoding, quoting, sheet))
    check_drawings(plot=plot, report=report)
    if output == STANDARD_STREAM:
        raise InputError("--output must be a file. To print the plan, use --json.")
    if output and output.exists():
        reads = {"RULE": Path(rule[:255]), "--costs": costs, "--log": log}
        refuse_overwrites(
            {role: path for role, path in reads.items() if path}, {"--output": output}
        )
    with live_status("Planning"):
        result = askless.plan(
            rule, costs=costs, log=log, method=method, epsilon=epsilon, gamma=gamma
        )
    if output:
        result.save(output)
    forecast = None
    if frontier or plot:
        with live_status("Forecasting budgets"):
            forecast = frontier_of(_trace(rule, costs, log), result.order, confidence)
    _show(result, forecast, as_json=as_json)
    if plot and forecast:
        write_plot(plot, forecast.figure())
    if report:
        views = [result, forecast] if forecast else [result]
        pictures = [*result.pictures(), *([forecast.figure()] if forecast else [])]
        write_page(report, "plan", shorten(Path(rule).name or rule, 200), views, pictures)


def _show(result: askless.Plan, forecast: Frontier | None, *, as_json: bool) -> None:
    if forecast is None:
        show(result, as_json=as_json)
    elif as_json:
        print(to_json(result.to_dict() | {"frontier": forecast.to_dict()}))
    else:
        show(result, as_json=False)
        print()
        show(forecast, as_json=False)


def _trace(rule: str, costs: Path | None, log: Path | None) -> Trace:
    if costs is None:
        return read_trace(Path(rule))
    if log is None:
        raise InputError("The frontier needs items. Give a trace folder, or --log.")
    return logged(priced(rule, costs)[0], log)
