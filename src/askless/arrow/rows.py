"""Takes rows from Arrow columns of the types that Arrow's own `take` refuses."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Positions = NDArray[np.intp]


def take_from_table(table: Any, positions: Positions) -> Any:
    columns = [_take(column, positions) for column in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)


def take_from_pandas(frame: Any, positions: Positions) -> Any:
    taken = frame.iloc[:, :0].take(positions)
    for at, (name, column) in enumerate(frame.items()):
        if hasattr(column.dtype, "pyarrow_dtype"):
            values = type(column.array)(_take(pa.chunked_array(pa.array(column)), positions))
            taken.insert(at, name, values)
        else:
            taken.insert(at, name, column.take(positions))
    return taken


def _take(column: Any, positions: Positions) -> Any:
    if not len(positions):
        return column.slice(0, 0)
    first = positions.min()  # A batch must not pay for converting the whole column.
    column, positions = column[first : positions.max() + 1], positions - first
    with suppress(NotImplementedError):
        return column.cast(_without_views(column.type)).take(positions).cast(column.type)
    runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
    pieces = [piece for run in runs for piece in column.slice(run[0], len(run)).chunks]
    return pa.chunked_array([pa.concat_arrays(pieces)])


def _without_views(type: Any) -> Any:
    """Joining slices would do for views too, but it repeats their buffers for each slice."""
    if pa.types.is_string_view(type):
        return pa.large_string()
    if pa.types.is_binary_view(type):
        return pa.large_binary()
    inside = map(type.field, range(type.num_fields))
    fields = [field.with_type(_without_views(field.type)) for field in inside]
    if pa.types.is_struct(type):
        return pa.struct(fields)
    if pa.types.is_map(type):
        return pa.map_(*fields[0].type, type.keys_sorted)
    if pa.types.is_fixed_size_list(type):
        return pa.list_(*fields, type.list_size)
    if pa.types.is_list(type) or pa.types.is_large_list(type):
        return pa.large_list(*fields)
    return type
