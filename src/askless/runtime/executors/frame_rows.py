"""Picks and reads a dataframe's rows, whatever the types of its columns."""

from collections.abc import Iterator
from typing import Any

import narwhals
import numpy as np
from numpy.typing import NDArray

from askless.errors import require

Frame = narwhals.DataFrame[Any]
Positions = NDArray[np.intp]

_ROWS_AT_A_TIME = 4096


def take(frame: Frame, positions: Positions) -> Frame:
    """The rows at some positions, with every column's type unchanged."""
    try:
        return frame[positions]
    except NotImplementedError:  # Arrow cannot take from views or runs.
        native = frame.to_native()
    from askless.arrow.rows import take_from_pandas, take_from_table

    taking = take_from_table if frame.implementation.is_pyarrow() else take_from_pandas
    taken: Frame = narwhals.from_native(taking(native, positions), eager_only=True)
    return taken


def cells(frame: Frame) -> Iterator[dict[str, Any]]:
    """Each row as a mapping. A time that Python cannot hold is ISO 8601 text, as from a file."""
    names = frame.columns
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        rows = frame[start : start + _ROWS_AT_A_TIME]
        for _, *row in zip(range(len(rows)), *map(_values, rows.iter_columns()), strict=True):
            yield dict(zip(names, row, strict=True))


def _values(column: narwhals.Series[Any]) -> list[Any]:
    polars = narwhals.dependencies.get_polars()
    panics = [polars.exceptions.PanicException] if polars else []
    unfit: tuple[type[BaseException], ...] = (ValueError, OverflowError, KeyError, *panics)
    try:
        return column.to_list()
    except unfit:
        require("pyarrow", "files")
    from askless.arrow.values import python_values

    return python_values(column.to_arrow(), exact=False)
