"""`askless learn`: find a cheap rule from labelled rows and a price list."""

from collections import Counter, deque
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
    JsonResult,
)
from askless.cli.terminal import say, show
from askless.errors import InputError, require, suggest
from askless.files.costs import read_costs
from askless.files.features import as_category
from askless.files.labelled import read_labelled
from askless.jobs.overwrites import refuse_overwrites
from askless.reports.learning import LearningReport
from askless.reports.progress import live_status
from askless.reports.views import abridged


def learn(
    table: Annotated[
        Path,
        Argument(metavar="TABLE", help="Labelled rows: CSV, TSV, xlsx, Parquet or JSON Lines."),
    ],
    label: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    costs: Annotated[
        Path | None, Option(help="A table of check,cost,needs. Without it, each column costs 1.")
    ] = None,
    positive: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A label to answer true for, against the rest. Repeatable."),
    ] = None,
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
) -> None:
    """Learn a rule from labels, for the least fees plus mistakes."""
    check_destination("--output", output, ".json")
    check_drawings(plot=plot, report=report)
    reads = {"TABLE": table} | ({"--costs": costs} if costs else {})
    refuse_overwrites(reads, {"--output": output, "--plot": plot})
    if miss_cost is not None and error_cost is None:
        raise InputError("--miss-cost needs --error-cost, as the price of a false alarm.")
    data = read_labelled(table, label, read_costs(costs) if costs else (), categorical or ())
    wanted = _positive_labels(Counter(data.labels), positive or [], folds)

    # Loading these takes seconds, so bad input is refused first.
    require("sklearn", "learn")
    import numpy as np

    from askless.learn.rules.classifier import RuleClassifier
    from askless.learn.rules.prices import Prices
    from askless.learn.rules.validation import SCALES, trials

    cells, labels = np.array([*data.columns.values()], object).T, np.isin(data.labels, wanted)
    model = RuleClassifier(
        costs,
        error_cost if error_cost is None or miss_cost is None else (error_cost, miss_cost),
        categorical=categorical or (),
        max_checks=max_checks,
        steps=steps,
        random_state=seed,
    )
    with live_status("Learning the rule"):
        model.fit(cells, labels, columns=list(data.columns))
    true_for = f"{label} = {' or '.join(wanted)}"
    if output:
        model.save(output, true_for=true_for)
    with live_status(f"Cross-validating: {folds * len(SCALES)} more rules to learn"):
        frontier = list(trials(model, cells, labels, folds))
    prices = Prices(costs, model.columns_)
    result = LearningReport(
        rule=str(model.rule_),
        true_for=true_for,
        rows=len(labels),
        true_share=float(labels.mean()),
        folds=folds,
        unpriced=[name for name in model.columns_ if name not in prices.columns],
        all_fees=prices.total,
        chosen=frontier[SCALES.index(1)],
        frontier=frontier,
    )
    show(result, as_json=as_json)
    if plot:
        write_plot(plot, result.figure())
    if report:
        rule = model.rule_
        deque(rule.map(dict(zip(data.columns, row, strict=True)) for row in cells), maxlen=0)
        pictures = [result.figure(), *rule.report().pictures()]
        write_page(report, "learn", f"{table.name}: {true_for}", [result], pictures)
    if not as_json:
        say(
            f"Next: askless run {output} INPUT" if output else "To keep it, add: --output rule.json"
        )


def _positive_labels(counts: Counter[str], given: list[str], folds: int) -> list[str]:
    """Those given, or else the later of two in sorted order, such as 1, yes or true."""
    values = sorted(counts)
    if not given and len(values) > 2:
        raise InputError(
            f"The label has {len(values):,} values: {abridged(values, 8)}. "
            "Name those to answer true for with --positive."
        )
    wanted = list(dict.fromkeys(as_category(each) or each for each in given)) or values[-1:]
    for value in wanted:
        if value not in counts:
            raise InputError(f'No row has the label "{value}". {suggest(value, values)}')
    true = sum(counts[value] for value in wanted)
    if min(true, counts.total() - true) < folds:
        raise InputError(
            f"{true:,} of the {counts.total():,} rows have the label {' or '.join(wanted)}, but "
            f"{folds} folds need {folds} rows with it and {folds} without. Add rows of both kinds."
        )
    return wanted
