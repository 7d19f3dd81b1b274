"""Splits a dataframe's rows by their outcomes, and finds their positions only when asked."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import get_polars, is_polars_dataframe, is_polars_series

from askless.logic.outcomes import FALSE, MAYBE, TRUE
from askless.runtime.calls.alignment import Positions, is_series
from askless.runtime.calls.values import outcomes_of
from askless.runtime.checks import Unit
from askless.runtime.executors.frame_rows import take


class Mask:
    """A flag for each row, in an array, or in a Polars column if the rows are in Polars."""

    def __init__(self, flags: Any) -> None:
        self._flags = flags
        self.count = int(flags.sum() if is_polars_series(flags) else np.count_nonzero(flags))

    @cached_property
    def positions(self) -> Positions:
        return np.flatnonzero(self._flags)

    def select(self, rows: Any) -> Any:
        if self.count == len(self._flags):
            return rows
        if is_polars_series(self._flags):
            return rows.filter(self._flags)
        return take(rows, self.positions)


class RowGroup(NamedTuple):
    """What some masks, one after another, have left of the run of rows from `start`."""

    source: Any
    """The rows before the last mask, which is applied only if they are needed."""
    start: int
    masks: tuple[Mask, ...] = ()

    def rows(self) -> Any:
        return self.masks[-1].select(self.source) if self.masks else self.source

    def positions(self) -> Positions:
        """Where its rows are in the whole frame."""
        if not self.masks:
            return np.arange(self.start, self.start + len(self.source))
        positions = self.masks[-1].positions
        for mask in reversed(self.masks[:-1]):
            positions = mask.positions[positions]
        return self.start + positions


def flags_or_outcomes(returned: Any, rows: Any, check: Unit) -> Any:
    """A batch's values as flags if each is true or false, or else as `outcomes_of` gives them."""
    if is_polars_series(returned) and is_polars_dataframe(rows):
        if returned.dtype == get_polars().Boolean and not returned.null_count():
            return returned
    elif (is_series(returned) or type(returned) is np.ndarray) and returned.dtype == bool:
        return np.array(returned) if returned.ndim == 1 else None
    return outcomes_of(returned, check)


def masks_by_outcome(batches: Sequence[Any]) -> dict[int, Mask]:
    """Joins what `flags_or_outcomes` gave for consecutive batches, and splits it by outcome."""
    if all(map(is_polars_series, batches)):
        flags = get_polars().concat(batches)
        return {FALSE: Mask(~flags), TRUE: Mask(flags)}
    arrays = [np.asarray(each) for each in batches]
    if all(each.dtype == bool for each in arrays):
        flags = np.concatenate(arrays)
        return {FALSE: Mask(~flags), TRUE: Mask(flags)}
    outcomes = np.concatenate([TRUE * each if each.dtype == bool else each for each in arrays])
    return {outcome: Mask(outcomes == outcome) for outcome in (FALSE, TRUE, MAYBE)}


def joined_rows(frame: Any, chunks: Iterator[list[RowGroup]]) -> Any:
    """The rows of some groups from each chunk of a frame, in the frame's order."""
    if not is_polars_dataframe(frame):  # In pandas, a check might have written to its rows.
        return take(frame, np.concatenate([*map(_merged_positions, chunks)]))
    parts = (
        groups[0].rows() if len(groups) == 1 else take(frame, _merged_positions(groups))
        for groups in chunks
    )
    return reduce(type(frame).vstack, parts, frame.clear())


def _merged_positions(groups: Sequence[RowGroup]) -> Positions:
    positions = np.concatenate([np.empty(0, np.intp), *(group.positions() for group in groups)])
    positions.sort(kind="stable")  # This kind is quick on runs that are sorted already.
    return positions
