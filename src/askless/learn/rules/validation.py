"""Cross-validate a `RuleClassifier` across prices of a mistake, beside two baselines."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from askless.errors import InputWarning
from askless.learn.rules.classifier import RuleClassifier
from askless.learn.rules.prices import Prices, mistake_prices
from askless.learn.tradeoffs.encoding import encode
from askless.logic.expression import Atom
from askless.logic.parsing import parse_with
from askless.reports.learning import Trial, price_text

SCALES = (0.1, 0.3, 1, 3, 10)


class Validation:
    """Trials on the same folds. All are judged at the fitted model's prices."""

    def __init__(
        self, model: RuleClassifier, cells: NDArray[Any], labels: NDArray[Any], folds: int
    ) -> None:
        self._model, self._cells, self._labels = model, cells, labels
        splitter = StratifiedKFold(folds, shuffle=True, random_state=model.random_state)
        self._folds = list(splitter.split(cells, labels))
        self._is_positive = np.isin(model.classes_, model.positive_)

    def at_scale(self, scale: float) -> Trial:
        """Rules that are learned at a multiple of the price of a mistake."""
        alarm, miss = self._model.error_cost_
        price = scale * alarm, scale * miss
        answers, fees, sizes = self._labels.copy(), np.zeros(len(self._labels)), []
        for train, test in self._folds:
            fold = clone(self._model).set_params(error_cost=price)
            # A rare category is bound to be new to some fold.
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                fold.fit(self._cells[train], self._labels[train], columns=self._model.columns_)
                answers[test] = fold.predict(self._cells[test])
                fees[test] = fold.fees(self._cells[test])
            sizes.append(sum(parse_with(each.rule, Atom).size for each in fold.splits_))
        return self._trial(
            price_text(*price), price, answers, float(fees.mean()), float(np.mean(sizes))
        )

    def buying_everything(self, prices: Prices) -> Trial:
        """A random forest reads every priced column, and gives the answer that risks least."""
        model, price = self._model, self._model.error_cost_
        columns = dict(zip(model.columns_, self._cells.T.tolist(), strict=True))
        X = np.hstack([encode(columns[name], name in model.categorical) for name in prices.columns])
        forest = RandomForestClassifier(random_state=model.random_state)
        shares = cross_val_predict(forest, X, self._labels, cv=self._folds, method="predict_proba")
        risks = shares @ mistake_prices(self._is_positive.tolist(), *price)
        answers = model.classes_[risks.argmin(axis=1)]
        return self._trial("buy everything", price, answers, prices.total, checks=0.0)

    def buying_nothing(self) -> Trial:
        """Every row gets the one answer whose mistakes cost least."""
        price, rows = self._model.error_cost_, len(self._labels)
        trials = (
            self._trial("buy nothing", price, np.full(rows, answer), fees=0.0, checks=0.0)
            for answer in self._model.classes_
        )
        return min(trials, key=lambda each: each.cost)

    def _trial(
        self, name: str, price: tuple[float, float], answers: Any, fees: float, checks: float
    ) -> Trial:
        counts = confusion_matrix(self._labels, answers, labels=self._model.classes_)
        yes, no = self._is_positive, ~self._is_positive
        found, missed = int(counts[yes][:, yes].sum()), int(counts[yes][:, no].sum())
        false_alarms, rows = int(counts[no][:, yes].sum()), len(answers)

        def mistakes_at(alarm: float, miss: float) -> float:
            return float((counts * mistake_prices(yes.tolist(), alarm, miss)).sum() / rows)

        return Trial(
            name=name,
            false_alarm_cost=price[0],
            miss_cost=price[1],
            error=mistakes_at(1, 1),
            false_alarms=false_alarms / rows,
            misses=missed / rows,
            recall=found / (found + missed),
            precision=found / (found + false_alarms) if found + false_alarms else None,
            fees=fees,
            cost=fees + mistakes_at(*price),
            mistakes=mistakes_at(*self._model.error_cost_),
            checks=checks,
            confusion=counts.tolist(),
        )
