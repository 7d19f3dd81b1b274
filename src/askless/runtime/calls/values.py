"""Reads what a batch function returns: one value for each item."""

from collections.abc import Iterable, Mapping, Set
from inspect import isawaitable, iscoroutine
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import MAYBE, TRUE, UNKNOWN
from askless.runtime.calls.alignment import Misaligned, aligned, is_series
from askless.runtime.calls.invoke import Result
from askless.runtime.calls.outcomes import WrongReturn, outcome_of
from askless.runtime.checks import Unit
from askless.runtime.program import Program


def listed(result: Result, items: list[Any], labels: Any, program: Program, unit: int) -> Result:
    """A batch's result with a list of the right length as its value, or with an error.

    `labels` is the index of a batch that was a pandas frame.
    """
    if result.error is not None:
        return result
    returned, wanted = result.value, len(items)
    try:
        if is_series(returned) and len(returned) == wanted:
            returned = aligned(returned, labels, items)
        values = _values_of(returned, nulls_unknown=program.is_check(unit))
    except Misaligned as fault:
        return _wrong_shape(result, program, unit, fault)
    except Exception as error:  # A generator does its work only now.
        return result._replace(error=error)
    if values is not None and _has_awaitable(values):
        _discard(values)
        problem = "awaitables. Await them first."
    elif values is None or len(values) != wanted:
        got = f"a {type(result.value).__name__}" if values is None else f"{len(values)} results"
        problem = f"{got} for a batch of {wanted}. Return one result for each item."
    else:
        return result._replace(value=values)
    return _wrong_shape(result, program, unit, problem)


def _wrong_shape(result: Result, program: Program, unit: int, fault: object) -> Result:
    return result._replace(error=WrongReturn(f"The {program.describe(unit)} returned {fault}"))


def _values_of(returned: Any, *, nulls_unknown: bool) -> list[Any] | None:
    """The values in a list, an array or a column. None if it is not a sequence of values."""
    if (column := _column(returned)) is not None:
        values = column.to_list()
        if nulls_unknown:
            for position in np.flatnonzero(column.is_null().to_numpy()).tolist():
                values[position] = UNKNOWN
        return _nan_as_unknown(values) if nulls_unknown else list(values)
    if isinstance(returned, np.ndarray) and returned.ndim <= 1:
        if not returned.ndim:
            return None
        return _nan_as_unknown(returned.tolist()) if nulls_unknown else list(returned.tolist())
    if isinstance(returned, str | bytes | Mapping | Set) or hasattr(returned, "columns"):
        return None
    return list(returned) if isinstance(returned, Iterable) else None


def outcomes_of(returned: Any, check: Unit) -> NDArray[np.uint8] | None:
    """A batch's outcomes, without a Python object for each where the values are Boolean."""
    if isinstance(returned, np.ndarray) and returned.dtype == bool and returned.ndim == 1:
        return returned.view(np.uint8) * np.uint8(TRUE)
    column = _column(returned)
    if column is not None and column.dtype.is_boolean():
        if not column.null_count():
            return outcomes_of(column.to_numpy().astype(bool, copy=False), check)
        known = column.fill_null(False).to_numpy().astype(np.uint8) * np.uint8(TRUE)
        return np.where(column.is_null().to_numpy(), np.uint8(MAYBE), known)
    if column is None and not isinstance(returned, list | tuple | np.ndarray):
        return None
    values = _values_of(returned, nulls_unknown=True)
    if values is None or _has_awaitable(values):
        return None
    try:
        return np.fromiter((outcome_of(each, check) for each in values), np.uint8, len(values))
    except Exception:  # Some value is no outcome. Item by item, that is its failure.
        return None


def _nan_as_unknown(values: list[Any]) -> list[Any]:
    """In an array or a column, NaN is the usual way to write a null."""
    return [UNKNOWN if isinstance(each, float) and each != each else each for each in values]


def _has_awaitable(values: list[Any]) -> bool:
    one_of_each_type = dict(zip(map(type, values), values, strict=True))
    return any(map(isawaitable, one_of_each_type.values()))


def _discard(values: list[Any]) -> None:
    """Close coroutines, or Python would add a warning of its own for each."""
    for coroutine in filter(iscoroutine, values):
        coroutine.close()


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
