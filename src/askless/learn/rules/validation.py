"""Cross-validate a `RuleClassifier` across prices of a mistake."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from askless.learn.rules.classifier import RuleClassifier
from askless.reports.learning import Trial

SCALES = (0.1, 0.3, 1, 3, 10)


def trials(
    model: RuleClassifier, cells: NDArray[Any], labels: NDArray[np.bool_], folds: int
) -> Iterator[Trial]:
    """A trial at each multiple in `SCALES` of a fitted model's prices, all on the same folds."""
    splitter = StratifiedKFold(folds, shuffle=True, random_state=model.random_state)
    splits = list(splitter.split(cells, labels))
    for scale in SCALES:
        alarm, miss = (scale * price for price in model.error_cost_)
        answers, fees, sizes = np.zeros_like(labels), np.zeros(len(labels)), []
        for train, test in splits:
            fold = clone(model).set_params(error_cost=(alarm, miss))
            fold.fit(cells[train], labels[train], columns=model.columns_)
            answers[test], fees[test] = fold.predict(cells[test]), fold.fees(cells[test])
            sizes.append(fold.rule_.expression.size)
        false_alarms, misses = _mean(answers & ~labels), _mean(labels & ~answers)
        yield Trial(
            false_alarm_cost=alarm,
            miss_cost=miss,
            error=false_alarms + misses,
            false_alarms=false_alarms,
            misses=misses,
            fees=_mean(fees),
            cost=_mean(fees) + alarm * false_alarms + miss * misses,
            checks=_mean(sizes),
        )


def _mean(values: Sequence[float] | NDArray[Any]) -> float:
    return float(np.mean(values))
