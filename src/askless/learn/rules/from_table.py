"""Learn a rule from a file of labelled rows, and cross-validate it."""

from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.api.rule import Rule
from askless.errors import InputError, require
from askless.files.offline.costs import read_costs
from askless.files.offline.labelled import read_labelled
from askless.learn.classes import MAX_CLASSES, either, positive_classes, refuse_guess
from askless.reports.learning import LearningReport
from askless.reports.progress import live_status
from askless.reports.report import Report
from askless.reports.views import abridged

_NAMED = 5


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
    labels, wanted = _classes(data.labels, positive, folds)
    if not positive and np.unique(options.get("error_cost") or 0).size > 1:
        refuse_guess(wanted, "--positive")

    # Loading these takes seconds, so bad input is refused first.
    require("sklearn", "learn")
    from askless.learn.rules.classifier import RuleClassifier
    from askless.learn.rules.prices import Prices
    from askless.learn.rules.validation import SCALES, Validation

    cells = np.array([*data.columns.values()], object).T
    model = RuleClassifier(costs, positive=wanted, categorical=categorical, **options)
    with live_status("Learning the rule"):
        model.fit(cells, labels, columns=list(data.columns))
    true_for = f"{label} = {either(wanted)}"
    if output:
        model.save(output, true_for=true_for)
    prices, validation = Prices(costs, model.columns_), Validation(model, cells, labels, folds)
    with live_status(f"Cross-validating: {folds * len(SCALES)} more rules to learn"):
        trials = [validation.at_scale(scale) for scale in SCALES]
        buy_everything = validation.buying_everything(prices)
    report = LearningReport(
        rule=str(model.rule_),
        true_for=true_for,
        label=label,
        classes=model.classes_.tolist(),
        splits=model.splits_,
        rows=len(labels),
        true_share=float(np.isin(labels, wanted).mean()),
        folds=folds,
        unpriced=[name for name in model.columns_ if name not in prices.columns],
        all_fees=prices.total,
        chosen=trials[SCALES.index(1)],
        trials=trials,
        buy_nothing=validation.buying_nothing(),
        buy_everything=buy_everything,
    )
    return TableFit(report, model.rule_, data.columns)


def _classes(labels: list[str], given: Sequence[str], folds: int) -> tuple[NDArray[Any], list[str]]:
    """Each row's class, and the positive ones. Any that are `given` stand against the rest."""
    counts = Counter(labels)
    if len(counts) < 2:
        raise InputError(f'Every row has the label "{labels[0]}". Add rows of another kind.')
    if len(counts) > MAX_CLASSES and not given:
        raise InputError(
            f"The label has {len(counts):,} values: {abridged(sorted(counts), 8)}. "
            "Name those to answer true for with --positive."
        )
    wanted = positive_classes(counts, given or None)
    if given:
        others = sorted(counts.keys() - wanted)
        true, false = either(wanted), either(others) if len(others) <= _NAMED else "any other"
        labels, wanted = [true if label in wanted else false for label in labels], [true]
    rarest, count = Counter(labels).most_common()[-1]
    if count < folds:
        advice = ", or group the labels with --positive" * (len(counts) > 2 and not given)
        raise InputError(
            f"{count:,} of the {len(labels):,} rows have the label {rarest}, but {folds} folds "
            f"need {folds} rows of each class. Add rows{advice}."
        )
    return np.array(labels), wanted
