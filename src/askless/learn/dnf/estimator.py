"""`ThreeTermDNF`: one concept class, and three ways to trade rows for time in learning it."""

import contextlib
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from askless.api.rule import Rule
from askless.errors import InputError
from askless.learn.binary import BinaryClassifier
from askless.learn.dnf.bits import Bools, Groups, any_all, literals
from askless.learn.dnf.cnf import surviving_clauses
from askless.learn.dnf.exact import Status, search_terms
from askless.learn.dnf.halfspace import KernelHalfspace, SparseHalfspace, fit_halfspace
from askless.learn.validation import fit_data, predict_data
from askless.logic.expression import Expression, all_of, any_of
from askless.options import one_of, positive
from askless.runtime.checks import Check

_METHODS = ("auto", "exact", "cnf", "halfspace")
_AUTO_SHARE = 0.01  # of the budget, before it turns to the polynomial methods
_WARNINGS = {
    "no formula": 'No 3-term DNF fits these rows. If labels may be wrong, use method="halfspace".',
    "ran out": "The search ran out of budget, so a formula may still fit. "
    'Raise budget, or use method="cnf" with more rows.',
}


@dataclass(frozen=True)
class _Dnf:
    terms: Groups

    def predict(self, bits: Bools) -> Bools:
        return any_all(self.terms, literals(bits))

    def expression(self, named: list[Expression]) -> Expression:
        return any_of(all_of(named[literal] for literal in term) for term in self.terms)


@dataclass(frozen=True)
class _Cnf:
    clauses: Groups

    def predict(self, bits: Bools) -> Bools:
        return ~any_all(self.clauses, ~literals(bits))

    def expression(self, named: list[Expression]) -> Expression:
        return all_of(any_of(named[literal] for literal in clause) for clause in self.clauses)


_Model = _Dnf | _Cnf | SparseHalfspace | KernelHalfspace


@dataclass(frozen=True)
class _Above:
    column: str | int
    threshold: float

    def __call__(self, row: Any) -> bool:
        return bool(row[self.column] > self.threshold)


class ThreeTermDNF(BinaryClassifier):
    """Learns an `or` of up to three `and`s of columns and their negations.

    Args:
        method: `"exact"` needs few rows and much time. `"cnf"` and `"halfspace"` need more rows
            and polynomial time. `"auto"` takes the first of the three that fits every row, giving
            `"exact"` a hundredth of the budget.
        budget: How many pairs of rows `"exact"` may compare. A billion take a few seconds.
        C: What `"halfspace"` pays for each unit of hinge loss. Lower it for noisy labels.
        binarize: A value above this is true.

    Attributes:
        method_: The method that gave the model.
        status_: `"fits"` if the model gives every training row its label. Otherwise `"no formula"`
            where no 3-term DNF does, `"ran out"` where `"exact"` stopped before it could tell, and
            `"approximate"` for a halfspace.

    Example:
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        >>> model = ThreeTermDNF().fit(X, y)
        >>> model.status_, model.predict(X).tolist()
        ('fits', [0, 1, 1, 0])
    """

    def __init__(
        self,
        method: Literal["auto", "exact", "cnf", "halfspace"] = "auto",
        *,
        budget: float = 1e10,
        C: float = 10.0,
        binarize: float = 0.0,
    ) -> None:
        self.method = method
        self.budget = budget
        self.C = C
        self.binarize = binarize

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from labelled rows, and warn if the formula does not fit them all.

        Args:
            X: An array or a dataframe of numbers or Booleans.
            y: A label for each row, with two distinct values.

        Returns:
            This estimator, fitted.
        """
        one_of(self.method, "method", _METHODS)
        positive(self.budget, "budget")
        positive(self.C, "C")
        if not isinstance(self.binarize, int | float | np.number) or np.isnan(self.binarize):
            raise InputError(f"binarize must be a number, not {self.binarize!r}.")
        values, labels = fit_data(self, X, y)
        bits, labels = values > self.binarize, self._truths(labels)

        self.__dict__.pop("rule_", None)
        self.method_, self._model, self.status_ = self._choose(bits, labels)
        if self.status_ in _WARNINGS:
            warnings.warn(_WARNINGS[self.status_], ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify rows with the learned model.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A label from `classes_` for each row.
        """
        check_is_fitted(self)
        bits = predict_data(self, X) > self.binarize
        return np.take(self.classes_, self._model.predict(bits))

    @cached_property
    def rule_(self) -> Rule:
        """True for `classes_[1]`. It reads a row by column name, or by position, at 1 a column."""
        check_is_fitted(self)
        if not isinstance(self._model, _Dnf | _Cnf):
            raise AttributeError('A halfspace has no rule_. Use method="exact" or method="cnf".')
        named: list[Expression] = []
        for column in getattr(self, "feature_names_in_", range(self.n_features_in_)):
            name = column.strip() if isinstance(column, str) else f"x{column}"
            check = Check(_Above(column, self.binarize), name=name, cost=1)
            named += [check, ~check]
        return Rule(self._model.expression(named))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on real numbers, it sees one bit of each
        return tags

    def _choose(self, bits: Bools, labels: Bools) -> tuple[str, _Model, str]:
        if self.method != "auto":
            return self.method, *self._learn(self.method, bits, labels, self.budget)
        for method in ("exact", "cnf"):
            with contextlib.suppress(InputError):  # too large for this method
                model, status = self._learn(method, bits, labels, _AUTO_SHARE * self.budget)
                if status == "fits":
                    return method, model, status
        return "halfspace", *self._learn("halfspace", bits, labels, 0)

    def _learn(
        self, method: str, bits: Bools, labels: Bools, budget: float
    ) -> tuple[_Model, Status | Literal["approximate"]]:
        if method == "exact":
            terms, status = search_terms(bits[labels], bits[~labels], int(min(budget, 1e18)))
            return _Dnf(terms), status
        if method == "cnf":
            # This formula implies every 3-term DNF that covers the true rows, so a miss is a proof.
            cnf = _Cnf(surviving_clauses(bits[labels]))
            return cnf, "no formula" if cnf.predict(bits[~labels]).any() else "fits"
        halfspace = fit_halfspace(bits, labels, self.C)
        return halfspace, "fits" if (halfspace.predict(bits) == labels).all() else "approximate"
