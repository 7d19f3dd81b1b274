"""`askless tradeoff`: more labels or more compute, and with which learner?"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from askless.cli.drawings import Page, Plot, check_drawings, write_page, write_plot
from askless.cli.flags import (
    Categorical,
    Encoding,
    JsonResult,
    Positive,
    Quoting,
    Sheet,
)
from askless.cli.terminal import show
from askless.errors import InputError, require
from askless.files.options import reading_tables
from askless.jobs.loading import load_objects
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.learn.tradeoffs.table import read_examples
from askless.options import one_of


def tradeoff(
    context: Context,
    table: Annotated[
        Path | None,
        Argument(metavar="TABLE", help="Labelled rows: CSV, TSV, xlsx, Parquet or JSON Lines."),
    ] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    positive: Positive = None,
    learner: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Such as logistic or halfspace, or FILE.py:NAME. Repeatable."),
    ] = None,
    size: Annotated[
        list[int] | None,
        Option(metavar="N", help="Rows to learn from. Repeatable. By default, 50, 100, 200..."),
    ] = None,
    target_error: Annotated[
        float | None,
        Option(metavar="SHARE", help="The error to reach. By default, the least seen plus 0.01."),
    ] = None,
    price_per_label: Annotated[
        float | None, Option(metavar="PRICE", help="To find the cheapest way to the target.")
    ] = None,
    price_per_second: Annotated[float | None, Option(metavar="PRICE", help="Of compute.")] = None,
    repeats: Annotated[int, Option(metavar="N", min=1, help="Shuffles to average.")] = 3,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For one fit.")] = 30.0,
    categorical: Categorical = None,
    talk: Annotated[
        str | None,
        Option(metavar="CURVE", help="In place of a table: dnf, bandit or halfspace."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="For the shuffles.")] = 0,
    plot: Plot = None,
    report: Page = None,
    as_json: JsonResult = False,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Measure what more labels and more time would buy."""
    context.with_resource(reading_tables(encoding, quoting, sheet))
    check_drawings(plot=plot, report=report)
    if table and label and not talk:
        refuse_overwrites({"TABLE": table}, {"--plot": plot, "--report": report})
        arguments = read_examples(table, label, categorical or [])
        subject = f"{table.name}: {label}"
    elif talk and not table:
        curves = require("askless.learn.tradeoffs.talk", "learn").CURVES
        arguments, subject = curves[one_of(talk, "curve", curves)](seed), f"The talk's {talk} curve"
    else:
        raise InputError("Give either a TABLE with --label COLUMN, or --talk CURVE.")
    own = load_objects(name for name in learner or () if ":" in name)
    learners = {name: own.get(name, name) for name in learner or ()}
    given = {"learners": learners or None, "sizes": size or None, "target_error": target_error}

    from askless.learn import tradeoff as measure

    arguments.update((name, value) for name, value in given.items() if value is not None)
    result = measure(
        **arguments,
        positive=positive or None,
        repeats=repeats,
        time_limit=time_limit,
        price_per_label=price_per_label,
        price_per_second=price_per_second,
        seed=seed,
    )
    show(result, as_json=as_json)
    if plot:
        write_plot(plot, result.figure())
    if report:
        write_page(report, "tradeoff", subject, [result], [result.figure()])
