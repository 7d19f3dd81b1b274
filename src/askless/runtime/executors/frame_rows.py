"""Picks and reads a dataframe's rows, whatever the types of its columns.

Rows are picked from the library's own frame. Narwhals would take longer than a cheap check does.
"""

from collections.abc import Iterator
from typing import Any

import narwhals
from narwhals.dependencies import is_polars_dataframe, is_pyarrow_table

from askless.errors import require
from askless.runtime.calls.alignment import Positions

Frame = narwhals.DataFrame[Any]

_ROWS_AT_A_TIME = 4096


def cut(rows: Any, start: int, stop: int) -> Any:
    """A run of rows. It is a new frame, so adding a column to it leaves `rows` as they are."""
    return getattr(rows, "iloc", rows)[start:stop]


def take(rows: Any, positions: Positions) -> Any:
    """The rows at some positions, with every column's type unchanged."""
    try:
        return rows[positions] if is_polars_dataframe(rows) else rows.take(positions)
    except NotImplementedError:  # Arrow cannot take from views or runs.
        from askless.arrow.rows import take_from_pandas, take_from_table

    return (take_from_table if is_pyarrow_table(rows) else take_from_pandas)(rows, positions)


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
