"""A scorer that counts fees, where scikit-learn's own count only mistakes."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from askless.errors import InputError
from askless.learn.rules.classifier import RuleClassifier
from askless.learn.rules.prices import ErrorCost


def neg_cost(estimator: Any, X: ArrayLike, y: ArrayLike, error_cost: ErrorCost = None) -> float:
    """Score by fees plus mistakes, as in `GridSearchCV(model, grid, scoring=neg_cost)`.

    Args:
        estimator: A fitted `RuleClassifier`, or a pipeline that ends in one.
        X, y: Rows and their true labels.
        error_cost: The price of a mistake, by default the estimator's own. If the grid varies
            that, judge all at one price with `functools.partial(neg_cost, error_cost=1000)`.

    Returns:
        The mean cost of a row, negated, since scikit-learn takes greater scores to be better.

    Example:
        >>> X, y = [[36.5], [39.0]] * 10, ["well", "ill"] * 10
        >>> neg_cost(RuleClassifier({"x0": 3}, steps=50, random_state=0).fit(X, y), X, y)
        -3.0
    """
    while isinstance(estimator, Pipeline):
        X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
    if not isinstance(estimator, RuleClassifier):
        raise InputError(f"{estimator!r} has no fees. Give neg_cost a RuleClassifier.")
    return -estimator.cost(X, y, error_cost)
