"""scikit-learn's validation, with the column names of any library's dataframe."""

from typing import Any

import narwhals
import numpy as np
from sklearn.utils.validation import check_array, validate_data

from askless.errors import InputError


def fit_data(estimator: Any, X: Any, y: Any, **options: Any) -> tuple[Any, Any]:
    """The cells and labels as arrays. The estimator keeps the columns' number and names."""
    cells, labels = validate_data(estimator, X, y, **options)
    if names := _names(X):
        estimator.feature_names_in_ = np.array(names, object)
    return cells, labels


def predict_data(estimator: Any, X: Any, skip_check_array: bool = False, **options: Any) -> Any:
    """The cells as an array, if the columns are those that the estimator was fitted on."""
    names, fitted = _names(X), list(getattr(estimator, "feature_names_in_", ()))
    if not (names and fitted):
        return validate_data(
            estimator, X, reset=False, skip_check_array=skip_check_array, **options
        )
    if names != fitted:
        raise InputError(
            f"The feature names should match those that were passed during fit: {fitted}, "
            f"not {names}. Select those columns, in that order."
        )
    return X if skip_check_array else check_array(X, estimator=estimator, input_name="X", **options)


def _names(X: Any) -> list[str]:
    """Those that scikit-learn may miss: some of its versions know only pandas."""
    if hasattr(X, "iloc") or not narwhals.dependencies.is_into_dataframe(X):
        return []
    return list(narwhals.from_native(X, eager_only=True).columns)
