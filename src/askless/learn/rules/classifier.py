"""`RuleClassifier`: learn a short rule that is accurate and cheap to evaluate."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from askless.api.learned import build_rule
from askless.errors import InputError, suggest
from askless.files.features import as_category, as_number, holds_numbers
from askless.files.rules import Kind, SavedCheck, SavedResource, SavedRule
from askless.files.saved import write_saved
from askless.learn.binary import BinaryClassifier
from askless.learn.rules.annealing import search
from askless.learn.rules.candidates import Candidates, Floats, Values
from askless.learn.rules.objective import Objective
from askless.learn.rules.prices import PriceList, Prices
from askless.learn.rules.trees import Junction, RuleTree
from askless.learn.validation import fit_data, predict_data
from askless.logic.expression import MAX_DEPTH, Atom, Expression, all_of, any_of
from askless.options import amount, whole
from askless.runtime.decision import Decision
from askless.runtime.thresholds import Column, Threshold

_CELLS: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}


class RuleClassifier(BinaryClassifier):
    """Learns `and` and `or` over thresholds, and their order, for the least fees plus mistakes.

    Args:
        costs: A cost table's path, or a mapping from each column to its price or to
            `(price, needs)`. Columns left out are never read. By default each costs 1.
        error_cost: The price of a mistake, or of `(a false alarm, a miss)`, where a miss is a row
            of `classes_[1]` answered false. By default, ten times the fees for every column.
        categorical: Columns whose numbers are only codes. Columns of text need no mention.
        simplicity: Scales what a check must save to be kept. More gives a shorter rule.
        max_checks: The most thresholds that the rule may mention.
        steps: The length of the search. Time grows in proportion.
        random_state: Seeds the search.

    Attributes:
        rule_: An `askless.Rule` over mappings, true for `classes_[1]`.
        columns_: The keys that it knows those mappings by.
        error_cost_: The prices of a false alarm and of a miss.

    Example:
        >>> X, y = [[36.5], [37.0], [39.0], [40.0]] * 10, ["well", "well", "ill", "ill"] * 10
        >>> model = RuleClassifier(steps=50, random_state=0).fit(X, y, columns=["temperature"])
        >>> model.predict([[36.8], [39.5]]).tolist()
        ['well', 'ill']
    """

    def __init__(
        self,
        costs: PriceList | None = None,
        error_cost: float | tuple[float, float] | None = None,
        *,
        categorical: Sequence[str] = (),
        simplicity: float = 1.0,
        max_checks: int = 40,
        steps: int = 2000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.costs = costs
        self.error_cost = error_cost
        self.categorical = categorical
        self.simplicity = simplicity
        self.max_checks = max_checks
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, columns: Sequence[str] | None = None) -> Self:
        """Learn a rule from labelled rows.

        Args:
            X: An array or a dataframe of numbers, categories and missing values.
            y: A label for each row, with two distinct values.
            columns: Names for an array's columns, which are otherwise x0, x1 and so on.

        Returns:
            This estimator, fitted.
        """
        cells, labels = fit_data(self, _with_own_types(X), y, **_CELLS)
        truths = self._truths(labels)
        self.columns_ = self._names(columns)
        prices = Prices(self.costs, self.columns_)
        self.error_cost_ = _error_costs(self.error_cost, prices)
        table = self._table(cells, prices.columns)
        candidates = Candidates(table)
        simplicity = amount(self.simplicity, "simplicity")
        objective = Objective(candidates, truths, prices, self.error_cost_, simplicity)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        max_checks = whole(self.max_checks, "max_checks", most=MAX_DEPTH)
        tree = search(objective, max_checks, whole(self.steps, "steps", most=10**9), Random(seed))
        self._saved = _as_data(tree, candidates, table, prices, str(self.classes_[1]))
        self.rule_ = build_rule(self._saved)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify rows with the learned rule.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A label from `classes_` for each row.
        """
        answers = [int(decision.value is True) for decision in self._decisions(X)]
        return np.take(self.classes_, answers)

    def fees(self, X: ArrayLike) -> Floats:
        """Find what `rule_` pays to decide each row.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            For each row, the total price of the columns that it reads.
        """
        return np.array([decision.cost for decision in self._decisions(X)], np.float64)

    def cost(self, X: ArrayLike, y: ArrayLike) -> float:
        """Measure the cost that `fit` minimises.

        Args:
            X: Rows with the columns that `fit` saw.
            y: Their true labels.

        Returns:
            The mean of fees plus the price of mistakes, over the rows.
        """
        predicted, labels = self.predict(X), np.ravel(y)
        error_costs = np.take(self.error_cost_, labels == self.classes_[1])
        return float(np.mean(self.fees(X) + error_costs * (predicted != labels)))

    def save(self, path: str | os.PathLike[str], true_for: str | None = None) -> None:
        """Write the rule for `askless run` and `askless.load_rule`.

        Args:
            path: The JSON file to write or replace.
            true_for: What a true answer stands for. By default, `classes_[1]`.
        """
        check_is_fitted(self)
        true_for = true_for or self._saved.true_for
        write_saved(Path(path), msgspec.structs.replace(self._saved, true_for=true_for))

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

    def _table(self, cells: NDArray[Any], columns: Sequence[str]) -> dict[str, Values]:
        names = self.columns_
        categorical = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        for name in categorical:
            if name not in names:
                raise InputError(f'There is no column "{name}". {suggest(str(name), names)}')
        return {
            name: _values(name, cells[:, names.index(name)], name in categorical)
            for name in columns
        }

    def _decisions(self, X: ArrayLike) -> Iterator[Decision]:
        check_is_fitted(self)
        cells = predict_data(self, _with_own_types(X), **_CELLS)
        # A fresh rule, so that predicting does not change the counters of `rule_`.
        rule = build_rule(self._saved)
        return rule.decisions(dict(zip(self.columns_, row, strict=True)) for row in cells)


def _error_costs(given: float | Sequence[float] | None, prices: Prices) -> tuple[float, float]:
    """The prices of a false alarm and of a miss."""
    given = (10 * prices.total or 1.0) if given is None else given
    pair = [amount(each, "error_cost") for each in np.ravel(np.array(given, object))]
    if len(pair) not in (1, 2) or not min(pair):
        raise InputError(f"error_cost must be one or two prices above 0, not {given!r}.")
    return pair[0], pair[-1]


def _with_own_types(X: Any) -> Any:
    """Left to itself, scikit-learn turns pandas's flags to numbers, and fails on mixed columns."""
    return X.astype(object) if hasattr(X, "iloc") else X


def _values(name: str, cells: NDArray[Any], categorical: bool) -> Values:
    if categorical or not (cells.dtype.kind in "fiu" or holds_numbers(cells)):
        return np.array([as_category(cell) or "" for cell in cells], object)
    read = Column(name, as_number)
    return np.array([read({name: cell}) for cell in cells], np.float64)


def _as_data(
    tree: RuleTree, candidates: Candidates, table: dict[str, Values], prices: Prices, label: str
) -> SavedRule:
    used: dict[str, Threshold] = {}

    def express(part: RuleTree) -> Expression:
        if isinstance(part, Junction):
            return (any_of if part.is_or else all_of)(map(express, part.parts))
        assert part is not None
        threshold = candidates.thresholds[max(part, ~part)]
        used[str(threshold)] = threshold
        return Atom(str(threshold)) if part >= 0 else ~Atom(str(threshold))

    text = str(express(tree))
    kinds: dict[str, Kind] = {
        each.column: "category" if table[each.column].dtype == object else "number"
        for each in used.values()
    }
    resources = {
        name: SavedResource(kinds.get(name, "fee"), *prices.of[name])
        for name in prices.with_needs(kinds)
    }
    checks = {name: msgspec.convert(vars(each), SavedCheck) for name, each in used.items()}
    return SavedRule(1, text, label, checks, resources)
