"""Read `X` alike from pandas, Polars, Arrow and NumPy."""

from collections.abc import Collection, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError, suggest
from askless.files.categories import warn_of_spellings
from askless.files.features import as_number, category_of, holds_numbers
from askless.learn.rules.candidates import Values
from askless.runtime.thresholds import Column


def own_cells(X: Any) -> Any:
    """A dataframe as an array of its own values. Its library would cast flags to numbers."""
    if not nw.dependencies.is_into_dataframe(X):
        return X
    frame = nw.from_native(X, eager_only=True)
    cells = np.empty(frame.shape, object)
    for at, column in enumerate(frame.iter_columns()):
        cells[:, at] = np.fromiter(column.to_list(), object)
    return cells


def typed_as_categories(X: Any) -> list[int]:
    """The positions of a dataframe's `category`, `Categorical`, `Enum` or dictionary columns."""
    if not nw.dependencies.is_into_dataframe(X):
        return []
    types = nw.from_native(X, eager_only=True).schema.dtypes()
    return [at for at, each in enumerate(types) if each in (nw.Categorical, nw.Enum)]


def read_columns(
    cells: NDArray[Any], names: list[str], wanted: Sequence[str], categorical: Collection[str]
) -> dict[str, Values]:
    """Each `wanted` column, as numbers or as categories."""
    for name in categorical:
        if name not in names:
            raise InputError(f'There is no column "{name}". {suggest(str(name), names)}')
    return {
        name: _values(name, cells[:, names.index(name)], name in categorical) for name in wanted
    }


def categories_in(values: Values) -> tuple[str, ...]:
    return tuple(sorted(set(values) - {""}))


def _values(name: str, cells: NDArray[Any], categorical: bool) -> Values:
    if categorical or not (cells.dtype.kind in "fiu" or holds_numbers(cells)):
        values = np.array([category_of(cell) or "" for cell in cells], object)
        warn_of_spellings(name, categories_in(values))
        return values
    read = Column(name, as_number)
    return np.array([read({name: cell}) for cell in cells], np.float64)
