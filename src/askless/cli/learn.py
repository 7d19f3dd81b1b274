"""`askless learn`: find a cheap rule from labelled rows and a price list."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from askless.cli.drawings import (
    Page,
    Plot,
    check_destination,
    check_drawings,
    write_page,
    write_plot,
)
from askless.cli.flags import (
    Categorical,
    Encoding,
    JsonResult,
    Positive,
    Quoting,
    Sheet,
)
from askless.cli.terminal import say, show
from askless.errors import InputError
from askless.files.options import reading_tables
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.learn.rules.from_table import learn_from_table
from askless.reports.learning import LearningReport


def learn(
    context: Context,
    table: Annotated[
        Path,
        Argument(metavar="TABLE", help="Labelled rows: CSV, TSV, xlsx, Parquet or JSON Lines."),
    ],
    label: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    costs: Annotated[
        Path | None, Option(help="A table of check,cost,needs. Without it, each column costs 1.")
    ] = None,
    positive: Positive = None,
    error_cost: Annotated[
        float | None,
        Option(metavar="PRICE", help="Of a mistake. By default, ten times all the fees."),
    ] = None,
    miss_cost: Annotated[
        float | None, Option(metavar="PRICE", help="Of a wrong false answer, where that differs.")
    ] = None,
    categorical: Categorical = None,
    max_checks: Annotated[
        int, Option(metavar="N", min=1, max=100, help="The longest rule to allow.")
    ] = 40,
    steps: Annotated[int, Option(metavar="N", min=1, help="The length of each search.")] = 2000,
    folds: Annotated[int, Option(metavar="N", min=2, help="For cross-validation.")] = 3,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For the search.")] = 0,
    output: Annotated[
        Path | None, Option(help="Save the rule in this .json file, for askless run.")
    ] = None,
    plot: Plot = None,
    report: Page = None,
    as_json: JsonResult = False,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Learn a rule from labels, for the least fees plus mistakes."""
    context.with_resource(reading_tables(encoding, quoting, sheet))
    check_destination("--output", output, ".json")
    check_drawings(plot=plot, report=report)
    reads = {"TABLE": table} | ({"--costs": costs} if costs else {})
    refuse_overwrites(reads, {"--output": output, "--plot": plot})
    if miss_cost is not None and error_cost is None:
        raise InputError("--miss-cost needs --error-cost, as the price of a false alarm.")
    fit = learn_from_table(
        table,
        label,
        costs=costs,
        positive=positive or (),
        categorical=categorical or (),
        folds=folds,
        output=output,
        error_cost=error_cost if miss_cost is None else (error_cost, miss_cost),
        max_checks=max_checks,
        steps=steps,
        random_state=seed,
    )
    result = fit.report
    show(result, as_json=as_json)
    if plot:
        write_plot(plot, result.figure())
    if report:
        pictures = [result.figure(), *fit.run_on_table().pictures()]
        write_page(report, "learn", f"{table.name}: {result.true_for}", [result], pictures)
    if not as_json:
        for line in _advice(result, output, guessed=not positive):
            say(line)


def _advice(result: LearningReport, output: Path | None, guessed: bool) -> Iterator[str]:
    if guessed:
        yield f"True stands for {result.true_for}. To choose, add: --positive VALUE"
    if not output:
        yield "To keep the rule, add: --output rule.json"
        return
    yield f"To list new rows with {result.true_for}: askless run {output} INPUT"
    if len(result.classes) > 2:
        yield f"To list those of one class: askless run {output}:CLASS INPUT"
