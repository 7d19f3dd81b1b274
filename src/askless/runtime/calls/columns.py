"""What a batch function returned, as one value for each item."""

from collections.abc import Iterable, Mapping, Set
from inspect import isawaitable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import MAYBE, TRUE, UNKNOWN, truth


def values_of(returned: Any, *, nulls_unknown: bool) -> list[Any] | None:
    """The values in a list, an array or a column. None if it is not a sequence of values."""
    if (column := _column(returned)) is not None:
        values = column.to_list()
        if nulls_unknown:
            for position in np.flatnonzero(column.is_null().to_numpy()).tolist():
                values[position] = UNKNOWN
        return list(values)
    if isinstance(returned, np.ndarray) and returned.ndim <= 1:
        return returned.tolist() if returned.ndim else None
    if isinstance(returned, str | bytes | Mapping | Set) or hasattr(returned, "columns"):
        return None
    return list(returned) if isinstance(returned, Iterable) else None


def outcomes_of(returned: Any) -> NDArray[np.uint8] | None:
    """The same as outcomes, without a Python object for each where the values are Boolean."""
    if isinstance(returned, np.ndarray) and returned.dtype == bool and returned.ndim == 1:
        return returned.view(np.uint8) * np.uint8(TRUE)
    column = _column(returned)
    if column is not None and column.dtype.is_boolean():
        if not column.null_count():
            return outcomes_of(column.to_numpy().astype(bool, copy=False))
        known = column.fill_null(False).to_numpy().astype(np.uint8) * np.uint8(TRUE)
        return np.where(column.is_null().to_numpy(), np.uint8(MAYBE), known)
    if column is None and not isinstance(returned, list | tuple | np.ndarray):
        return None
    values = values_of(returned, nulls_unknown=True)
    if values is None or are_awaitable(values):
        return None
    try:
        return np.fromiter(map(truth, values), np.uint8, len(values))
    except Exception:  # Some value has no truth value. Item by item, that is its failure.
        return None


def are_awaitable(values: list[Any]) -> bool:
    """Whether an `await` was forgotten, which would make every outcome true."""
    return any(map(isawaitable, values[:1]))


def _column(returned: Any) -> Any:
    """A pandas, Polars or PyArrow column as a narwhals series, and anything else as None."""
    if isinstance(returned, list | tuple | np.ndarray):
        return None
    import narwhals

    if type(returned).__module__.startswith("pyarrow") and not hasattr(returned, "chunks"):
        pyarrow = narwhals.dependencies.get_pyarrow()
        if isinstance(returned, pyarrow.Array):
            returned = pyarrow.chunked_array([returned])
    elif narwhals.dependencies.get_pandas() and hasattr(returned, "isna"):
        pandas = narwhals.dependencies.get_pandas()
        if isinstance(returned, pandas.api.extensions.ExtensionArray):
            returned = pandas.Series(returned)
    column = narwhals.from_native(returned, series_only=True, pass_through=True)
    return column if isinstance(column, narwhals.Series) else None
