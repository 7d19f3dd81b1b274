"""`RuleClassifier`: learn a short rule that is accurate and cheap to evaluate."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, check_X_y
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from askless.api.learned import build_rule
from askless.errors import InputError, suggest
from askless.files.rules import NEWEST, SavedRule, SavedSplit
from askless.files.saved import write_saved
from askless.learn.classes import MAX_CLASSES, either, positive_classes, refuse_guess
from askless.learn.rules.annealing import search
from askless.learn.rules.branches import Branches
from askless.learn.rules.candidates import Floats, Indices
from askless.learn.rules.columns import own_cells, read_columns, typed_as_categories
from askless.learn.rules.fitting import Fitting
from askless.learn.rules.prices import ErrorCost, PriceList, Prices, error_costs, mistake_prices
from askless.learn.rules.splits import Route, Split, common_patterns, follow, plan_splits
from askless.learn.validation import fit_data, predict_data
from askless.logic.expression import MAX_DEPTH
from askless.options import amount, whole
from askless.reports.learning import described

_CELLS: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}


def _has_branches(model: "RuleClassifier") -> bool:
    if hasattr(model, "rule_") and not hasattr(model, "_branches"):
        raise AttributeError("This model was saved without probabilities. Fit it again.")
    return True


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns `and` and `or` over thresholds, and their order, for the least fees plus mistakes.

    Args:
        costs: A cost table, as a path or a dataframe, or a mapping or Series from each column to
            its price or to `(price, needs)`. Columns left out are never read. By default each
            costs 1.
        error_cost: The price of a mistake, or of `(a false alarm, a miss)`, where a miss is a
            positive row answered false. By default, ten times the fees for every column.
        positive: The class that `rule_` is true for, or a list of them. By default, the later of
            two in sorted order, or all but the commonest of several.
        categorical: Columns whose numbers are only codes. Columns of text or of a dataframe's
            categorical type need no mention.
        simplicity: Scales what a check must save to be kept. More gives a shorter rule.
        max_checks: The most thresholds that a rule may mention.
        steps: The length of the search. Time grows in proportion.
        random_state: Seeds the search.

    Attributes:
        rule_: An `askless.Rule` over mappings. With several classes, further rules tell apart
            those on each of its sides, as `describe` shows.
        positive_: The class that it is true for, or a list if there are several.
        columns_: The keys that it knows those mappings by.
        error_cost_: The prices of a false alarm and of a miss.

    Example:
        >>> X, y = [[36.5], [37.0], [39.0], [40.0]] * 10, ["well", "well", "ill", "ill"] * 10
        >>> model = RuleClassifier(positive="ill", steps=50, random_state=0)
        >>> print(model.fit(X, y, columns=["temperature"]).describe())
        Answer ill when:
          "temperature > 37"
        Otherwise answer well.
    """

    def __init__(
        self,
        costs: "PriceList | None" = None,
        error_cost: ErrorCost = None,
        *,
        positive: Any = None,
        categorical: Sequence[str] = (),
        simplicity: float = 1.0,
        max_checks: int = 40,
        steps: int = 2000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.costs = costs
        self.error_cost = error_cost
        self.positive = positive
        self.categorical = categorical
        self.simplicity = simplicity
        self.max_checks = max_checks
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, columns: Sequence[str] | None = None) -> Self:
        """Learn a rule from labelled rows.

        Args:
            X: An array or a dataframe of numbers, categories and missing values.
            y: A label for each row, with 2 to 50 distinct values.
            columns: Names for an array's columns, which are otherwise x0, x1 and so on.

        Returns:
            This estimator, fitted.
        """
        cells, labels = check_X_y(own_cells(X), y, estimator=self, **_CELLS)
        fit_data(self, X, y, skip_check_array=True)
        self.columns_ = self._names(columns)
        numbers, splits = self._read_classes(labels)
        self._splits = splits
        prices = Prices(self.costs, self.columns_)
        price = (10 * prices.total or 1.0) if self.error_cost is None else self.error_cost
        self.error_cost_ = error_costs(price)
        if self.positive is None and len(set(self.error_cost_)) > 1:
            refuse_guess(self.classes_.take(splits[0].if_true).tolist(), "positive=")
        mistakes, fitting = self._mistakes(), self._fitting(X, cells, numbers, prices)

        routes = self._start(cells)
        for at, split in enumerate(splits):
            splits[at] = fitting.learn(split, routes)
            follow(splits[at], fitting.as_data(), routes)
        # Each split is learned without regard to the next, so together they may not pay.
        unasked = mistakes[numbers].mean(axis=0)
        if len(splits) > 1 and unasked.min() < _mean_cost(routes, numbers, mistakes):
            splits[:] = (each.toward(int(unasked.argmin())) for each in splits)
            fitting.used.clear()
            routes = self._through(cells, fitting.as_data())

        saved = self._with_classes(fitting.as_data())
        self._saved = replace(saved, patterns=common_patterns(routes, saved.checks))
        self._branches = Branches(routes, numbers, mistakes)
        self.rule_ = build_rule(self._saved)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify rows with the learned rule.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A label from `classes_` for each row.
        """
        answers = [route.answer for route in self._routes(X)]
        return np.take(self.classes_, answers)

    @available_if(_has_branches)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate each class's probability from the checks that the rule asks, and no others.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            For each row, the smoothed shares of `classes_` among the training rows that had the
            same outcomes. Where a miss costs more, `predict` may give a less likely class.
        """
        return np.array([self._branches.probabilities(route) for route in self._routes(X)])

    def fees(self, X: ArrayLike) -> Floats:
        """Find what it pays to classify each row.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            For each row, the total price of the columns that it reads.
        """
        return np.array([route.fees for route in self._routes(X)], np.float64)

    def cost(self, X: ArrayLike, y: ArrayLike, error_cost: ErrorCost = None) -> float:
        """Measure the cost that `fit` minimises.

        Args:
            X: Rows with the columns that `fit` saw.
            y: Their true labels.
            error_cost: The price of a mistake, if it is not the one that `fit` used.

        Returns:
            The mean of fees plus the price of mistakes, over the rows.
        """
        routes, labels = self._routes(X), np.ravel(y).tolist()
        check_consistent_length(routes, labels)
        number = {label: at for at, label in enumerate(self.classes_.tolist())}
        if not any(label in number for label in labels):
            advice = suggest(str(labels[0]), map(str, number))
            raise InputError(f"{labels[0]!r} is not a class that was learned. {advice}")
        # A rare class may be absent from a training fold. Every answer is then a mistake.
        numbers = np.array([number.get(label, len(number)) for label in labels])
        mistakes = self._mistakes(error_cost)
        unseen = np.full(len(number), mistakes[self._splits[0].if_false[0]].max())
        return _mean_cost(routes, numbers, np.vstack([mistakes, unseen]))

    def describe(self) -> str:
        """The rule in words, with the class that each answer stands for."""
        check_is_fitted(self)
        return "\n".join(described(self.splits_))

    @property
    def splits_(self) -> list[SavedSplit]:
        """Each rule's text, with the classes that its two answers leave possible."""

        def names(classes: Sequence[int]) -> tuple[str, ...]:
            return tuple(str(self.classes_[each]) for each in classes)

        return [SavedSplit(text, names(yes), names(no)) for yes, no, text in self._splits]

    def save(self, path: str | os.PathLike[str], true_for: str | None = None) -> None:
        """Write the rule for `askless run` and `askless.load_rule`.

        Args:
            path: The JSON file to write or replace.
            true_for: A note on what a true answer stands for. By default, `positive_`.
        """
        check_is_fitted(self)
        write_saved(Path(path), replace(self._saved, true_for=true_for or self._saved.true_for))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _names(self, given: Sequence[str] | None) -> list[str]:
        count = self.n_features_in_
        numbered = (f"x{at}" for at in range(count))
        names = list(getattr(self, "feature_names_in_", numbered) if given is None else given)
        if not len(names) == len(set(names)) == count:
            raise InputError(f"X has {count} columns. Give each its own name, not {names!r}.")
        return names

    def _read_classes(self, labels: NDArray[Any]) -> tuple[Indices, list[Split]]:
        """Set `classes_` and `positive_`. Gives each row's class by number, and what to learn."""
        if None in labels.tolist():
            raise InputError("A label is missing. Fill it in, or remove its row.")
        check_classification_targets(labels)
        self.classes_, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
        classes = self.classes_.tolist()
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise InputError(
                f"y has {len(classes):,} class{'es' * (len(classes) > 1)}, but a rule needs 2 to "
                f"{MAX_CLASSES}. For one label against the rest, pass y == label."
            )
        wanted = positive_classes(Counter(labels.tolist()), self.positive)
        self.positive_ = wanted if len(wanted) > 1 else wanted[0]
        positive = tuple(sorted(map(classes.index, wanted)))
        return numbers, list(plan_splits(counts.tolist(), positive))

    def _fitting(self, X: Any, cells: NDArray[Any], numbers: Indices, prices: Prices) -> Fitting:
        categorical = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        categorical = [*categorical, *(self.columns_[at] for at in typed_as_categories(X))]
        table = read_columns(cells, self.columns_, prices.columns, categorical)
        searching = partial(
            search,
            max_checks=whole(self.max_checks, "max_checks", most=MAX_DEPTH),
            steps=whole(self.steps, "steps", most=10**9),
            random=Random(int(check_random_state(self.random_state).randint(2**31 - 1))),
        )
        simplicity = amount(self.simplicity, "simplicity")
        return Fitting(table, numbers, prices, self._mistakes(), simplicity, searching)

    def _with_classes(self, saved: SavedRule) -> SavedRule:
        first, *others = splits = self.splits_
        saved = replace(saved, rule=first.rule, true_for=either(first.if_true))
        return replace(saved, version=NEWEST, splits=tuple(splits) if others else ())

    def _mistakes(self, error_cost: ErrorCost = None) -> Floats:
        is_positive = [each in self._splits[0].if_true for each in range(len(self.classes_))]
        prices = self.error_cost_ if error_cost is None else error_costs(error_cost)
        return mistake_prices(is_positive, *prices)

    def _routes(self, X: ArrayLike) -> list[Route]:
        check_is_fitted(self)
        cells = check_array(own_cells(X), estimator=self, input_name="X", **_CELLS)
        predict_data(self, X, skip_check_array=True)
        return self._through(cells, self._saved)

    def _start(self, cells: NDArray[Any]) -> list[Route]:
        classes = self._splits[0].among
        return [Route(dict(zip(self.columns_, row, strict=True)), classes) for row in cells]

    def _through(self, cells: NDArray[Any], saved: SavedRule) -> list[Route]:
        routes = self._start(cells)
        for split in self._splits:
            follow(split, saved, routes)
        return routes


def _mean_cost(routes: Sequence[Route], labels: Indices, mistakes: Floats) -> float:
    fees, answers = [each.fees for each in routes], [each.answer for each in routes]
    return float(np.mean(fees + mistakes[labels, answers]))
