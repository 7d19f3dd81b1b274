"""Read features, dense or sparse, into the arrays that the compiled rounds take."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from askless.errors import InputError
from askless.learn.routing.policy import Floats, Ints
from askless.learn.routing.scaling import LARGEST

Table = Any
"""A matrix of floats: a NumPy array, or a SciPy one of compressed rows."""

UNUSABLE = (
    f"Features must be finite numbers, no larger than {LARGEST:g}. "
    "Fill in missing ones first, as with scikit-learn's SimpleImputer."
)


def read_table(rows: Any) -> Table:
    table = _numbers(rows)
    if table.ndim != 2 or not table.shape[1]:
        raise InputError(
            f"A table needs a row for each item and a column for each feature, not the shape "
            f"{table.shape}. For a single feature, use X.reshape(-1, 1)."
        )
    values = table.data if sparse.issparse(table) else table
    if values.size and not -LARGEST <= values.min() <= values.max() <= LARGEST:
        raise InputError(UNUSABLE)
    return table


def read_row(x: Any) -> Table:
    """One item's features, as a table of one row."""
    row = _numbers(x)
    if row.ndim == 0 or row.shape[:-1] not in ((), (1,)) or not row.shape[-1]:
        raise InputError(
            f"Give one item's features as a row of numbers, such as [0.5, 3], not the shape "
            f"{row.shape}. For a whole table, use replay."
        )
    return read_table(row.reshape(1, -1))


def flatten(table: Table, dense: bool) -> tuple[Ints, Ints, Floats]:
    """Where each row starts, its columns and its values. Dense rows share one list of columns."""
    if dense:
        rows, width = table.shape
        values = table.toarray() if sparse.issparse(table) else table
        return (
            np.arange(rows + 1) * width,
            np.arange(width),
            np.require(values.ravel(), None, ["C", "W", "A"]),
        )
    table = table if sparse.issparse(table) else sparse.csr_array(table)
    values = np.require(table.data, None, ["C", "W", "A"])
    return table.indptr.astype(np.int64), table.indices.astype(np.int64), values


def spans(rows: int, most: int) -> Iterator[slice]:
    return (slice(start, min(start + most, rows)) for start in range(0, rows, most))


def _numbers(given: Any) -> Table:
    try:
        if not sparse.issparse(given):
            return np.asarray(given, np.float64)
        table = (given if given.ndim == 2 else given.reshape(1, -1)).tocsr()
        table = table.astype(np.float64, copy=not table.has_canonical_format)
        table.check_format()  # Compiled code trusts the columns to lie within the shape.
        table.sum_duplicates()
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"Features must be numbers, in a list, an array or a SciPy sparse matrix ({error}). "
            "If some are text, give each item as a dict, as pandas' to_dict('records') does."
        ) from None
    return table
