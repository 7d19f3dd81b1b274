"""Matches a returned pandas Series to its batch by label, since it may be in another order."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]


class Misaligned(ValueError):
    """The message says what was returned, and how to mend it."""


def is_series(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series)


def row_labels(batch: Any) -> Any:
    """The index of a pandas frame, and None for any other batch."""
    pandas = sys.modules.get("pandas")
    return batch.index if pandas is not None and isinstance(batch, pandas.DataFrame) else None


def aligned(series: Any, labels: Any, items: Sequence[Any] = ()) -> Any:
    """A Series as long as its batch, in the batch's order.

    A pandas frame has `labels`. Any other batch is labelled by position, or by its `items`.
    """
    pandas, index = sys.modules["pandas"], series.index
    places = pandas.RangeIndex(len(index))
    if labels is not None:
        if index.equals(labels):
            return series
        readings = [_positions(index, labels)]
        # A Series made from bare values is numbered afresh, which says nothing about the rows.
        if index.equals(places) and (readings[0] is None or isinstance(index, pandas.RangeIndex)):
            readings.append(places.to_numpy())
    elif index.equals(places):
        return series
    else:
        readings = [_positions(index, places)]
        with suppress(TypeError, ValueError, NotImplementedError):  # Not all items can be labels.
            if index.equals(own := pandas.Index(items)):
                readings.append(places.to_numpy())
            elif readings[0] is None:
                readings.append(_positions(index, own))

    found = [series.iloc[at].reset_index(drop=True) for at in readings if at is not None]
    if not found:
        fault = "does not hold the labels of the batch" if index.is_unique else "repeats labels"
        raise Misaligned(f"a Series whose index {fault}, so it cannot be aligned. {_FIX}")
    if not found[0].equals(found[-1]):
        raise Misaligned(
            f"a Series whose index could mean labels or positions, which differ here. {_FIX}"
        )
    return found[0]


_FIX = "Keep the batch's index and order, or return .to_numpy() in the order of the batch."


def _positions(index: Any, labels: Any) -> Positions | None:
    """Where each label stands in an index, if each stands there once."""
    if not index.is_unique or index.nlevels != labels.nlevels:
        return None
    positions: Positions = index.get_indexer(labels)
    return positions if (np.sort(positions) == np.arange(len(index))).all() else None
