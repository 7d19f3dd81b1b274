"""Learn a rule from a file of labelled rows, and cross-validate it."""

from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from askless.api.rule import Rule
from askless.errors import InputError, require, suggest
from askless.files.costs import read_costs
from askless.files.features import as_category
from askless.files.labelled import read_labelled
from askless.reports.learning import LearningReport
from askless.reports.progress import live_status
from askless.reports.report import Report
from askless.reports.views import abridged


class TableFit(NamedTuple):
    report: LearningReport
    rule: Rule
    columns: dict[str, list[object]]

    def run_on_table(self) -> Report:
        """Run the rule on the rows that it was learned from, to see where its cost goes."""
        rows = zip(*self.columns.values(), strict=True)
        deque(self.rule.map(dict(zip(self.columns, row, strict=True)) for row in rows), maxlen=0)
        return self.rule.report()


def learn_from_table(
    table: Path,
    label: str,
    *,
    costs: Path | None,
    positive: Sequence[str],
    categorical: Sequence[str],
    folds: int,
    output: Path | None,
    **options: Any,
) -> TableFit:
    """Fit a `RuleClassifier` with `options`, and save it to `output` before cross-validating."""
    data = read_labelled(table, label, read_costs(costs) if costs else (), categorical)
    wanted = _positive_labels(Counter(data.labels), positive, folds)

    # Loading these takes seconds, so bad input is refused first.
    require("sklearn", "learn")
    from askless.learn.rules.classifier import RuleClassifier
    from askless.learn.rules.prices import Prices
    from askless.learn.rules.validation import SCALES, trials

    cells, labels = np.array([*data.columns.values()], object).T, np.isin(data.labels, wanted)
    model = RuleClassifier(costs, categorical=categorical, **options)
    with live_status("Learning the rule"):
        model.fit(cells, labels, columns=list(data.columns))
    true_for = f"{label} = {' or '.join(wanted)}"
    if output:
        model.save(output, true_for=true_for)
    with live_status(f"Cross-validating: {folds * len(SCALES)} more rules to learn"):
        frontier = list(trials(model, cells, labels, folds))
    prices = Prices(costs, model.columns_)
    report = LearningReport(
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
    return TableFit(report, model.rule_, data.columns)


def _positive_labels(counts: Counter[str], given: Sequence[str], folds: int) -> list[str]:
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
