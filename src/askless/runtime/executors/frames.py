"""The executor for dataframes. A batch function gets the undecided rows in the caller's type.

Where every check takes batches, rows move down the plan's tree together, with no Python object for
each. Other rules, and rows that meet a failure, go through the batch executor.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from typing import Any

import narwhals
import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import FAILED, TRUE
from askless.runtime.calls.alignment import Misaligned, Positions, aligned, is_series, row_labels
from askless.runtime.calls.call import BatchCall, Gather
from askless.runtime.calls.invoke import Result
from askless.runtime.calls.limited import invoke_limited, require_sync
from askless.runtime.calls.pipeline import complete
from askless.runtime.checks import Unit
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.executors.frame_rows import Frame, cells, cut, take
from askless.runtime.executors.row_groups import (
    Mask,
    RowGroup,
    flags_or_outcomes,
    joined_rows,
    masks_by_outcome,
)
from askless.runtime.items import Items, right_names
from askless.runtime.labels import of_one_type
from askless.runtime.steps import Step

_LARGEST_CHUNK = 1 << 21
_WORTH_PLANNING = 0.02  # seconds of checks in a chunk


class Row(dict[str, Any]):
    """A row as a mapping, which knows its place in the frame."""

    position: int


class _Rows(Items):
    """A whole table needs the cells in any case, to tell which rows are identical."""

    def __init__(self, frame: Frame, with_cells: bool) -> None:
        self._frame, self._with_cells = frame, with_cells

    def __len__(self) -> int:
        return len(self._frame)

    def __iter__(self) -> Iterator[Row]:
        if self._with_cells:
            return map(_row, range(len(self)), cells(self._frame))
        return (_row(position, {}) for position in range(len(self)))

    def take(self, places: Any) -> list[Row]:
        rows = narwhals.from_native(take(self._frame.to_native(), places), eager_only=True)
        return [*map(_row, places.tolist(), cells(rows))]

    def index(self, places: Any) -> list[Any]:
        index = narwhals.maybe_get_index(self._frame)
        return [] if index is None or type(index).__name__ == "RangeIndex" else [*index[places]]


Decide = Callable[[Iterable[Row], Gather], Generator[Evaluation]]
"""Another way to decide the rows, in order, than as a stream."""


def column_like(native: Any, name: str, values: list[Any]) -> Any:
    """Any values as a column of a dataframe's own library, with its index if it has one."""
    frame = as_frame(native)
    if (index := narwhals.maybe_get_index(frame)) is not None:
        return narwhals.get_native_namespace(frame).Series(values, index=index, name=name)
    return narwhals.new_series(name, of_one_type(values), backend=frame.implementation).to_native()


def side_by_side(left: Any, left_rows: Any, right: Any, right_rows: Any) -> Any:
    """Some rows of two frames, in the library of the first."""
    first, second = as_frame(left)[left_rows], as_frame(right)[right_rows]
    if second.implementation != first.implementation:
        second = narwhals.from_arrow(second, backend=first.implementation)
    second = second.rename(right_names(first.columns, second.columns))
    halves = [*map(narwhals.maybe_reset_index, (first, second))]
    return narwhals.concat(halves, how="horizontal").to_native()


def as_table(native: Any) -> tuple[Items, Gather]:
    """A frame's rows, and how to make a frame of some of them."""
    return _Rows(as_frame(native), True), partial(_gathered, native)


def _gathered(native: Any, rows: list[Row]) -> Any:
    return take(native, np.array([row.position for row in rows], int))


def mask(engine: Engine, native: Any, decide: Decide | None = None) -> Any:
    rows = _Pass(engine, frame := as_frame(native))
    return rows.unless_capped(_as_column(frame, rows.mask(decide)))


def filtered(engine: Engine, native: Any, decide: Decide | None = None) -> Any:
    rows = _Pass(engine, as_frame(native))
    return rows.unless_capped(rows.filtered(decide))


def evaluations(engine: Engine, native: Any, decide: Decide) -> Generator[Evaluation]:
    """Each row's evaluation, whose item is the row as a mapping."""
    return _Pass(engine, as_frame(native)).evaluations(decide)


def as_frame(native: Any) -> Frame:
    frame = narwhals.from_native(native, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise TypeError("A lazy frame has no rows yet. Collect it, or use rule.mask in the query.")
    if not isinstance(frame, narwhals.DataFrame):
        raise TypeError(f"Expected a dataframe, not a {type(native).__name__}. Try rule.map.")
    return frame


def _as_column(frame: Frame, flags: NDArray[np.bool_]) -> Any:
    """A Boolean column of the frame's own library, with its index if it has one."""
    column = narwhals.new_series("mask", flags, narwhals.Boolean, backend=frame.implementation)
    native = column.to_native()
    if (index := narwhals.maybe_get_index(frame)) is not None:
        native.index = index
    return native


class _Pass:
    """One pass over one frame."""

    def __init__(self, engine: Engine, frame: Frame) -> None:
        self._engine, self._frame, self._native = engine, frame, frame.to_native()
        self._failed_batches: list[Evaluation] = []
        self._undecided = 0

    def unless_capped(self, result: Any) -> Any:
        if self._undecided and self._engine.stops_at_cap:
            raise self._engine.cap_error(len(self._frame) - self._undecided, result)
        return result

    def mask(self, decide: Decide | None) -> NDArray[np.bool_]:
        """Whether each row's answer is true."""
        flags = np.zeros(len(self._frame), bool)
        for groups in self._true_groups(decide):
            for group in groups:
                flags[group.positions()] = True
        return flags

    def filtered(self, decide: Decide | None) -> Any:
        return joined_rows(self._native, self._true_groups(decide))

    def evaluations(self, decide: Decide) -> Generator[Evaluation]:
        return decide(self._rows(with_cells=True), self._gather)

    def _true_groups(self, decide: Decide | None) -> Iterator[list[RowGroup]]:
        """The rows whose answer is true, for each of one or more chunks."""
        engine, size = self._engine, len(self._frame)
        if decide:
            yield [self._true_among(decide(self._rows(), self._gather), 0, size)]
            return
        program = engine.program
        require_sync(program)
        vectorised = program.units and all(unit.batch and not unit.needs for unit in program.units)
        if not (size and engine.plain and vectorised) or engine.policy.tree.root.check is None:
            yield [self._finish(map(engine.open, self._rows()), 0, size)]
            return
        start = 0
        while start < size:
            stop = min(start + self._chunk(), size)
            true = self._decide_chunk(start, stop)
            set_aside, self._failed_batches = self._failed_batches, []
            if set_aside:
                set_aside.sort(key=lambda evaluation: evaluation.item.position)
                true.append(self._finish(set_aside, start, stop))
            yield true
            start = stop

    def _chunk(self) -> int:
        """Chunks start small, so that little is spent on a poor order, and grow fast if cheap."""
        accounts = self._engine.accounts
        rows = 3 * accounts.items_seen + 16
        if accounts.spent and not accounts.estimator.priced:
            affordable = int(_WORTH_PLANNING * accounts.items_seen / accounts.spent)
            rows = max(rows, min(affordable, 256 * accounts.items_seen))
        return min(rows, max(self._engine.program.largest_batch, _LARGEST_CHUNK))

    def _decide_chunk(self, start: int, stop: int) -> list[RowGroup]:
        ended: list[tuple[Step, int]] = []
        true = []
        waiting = [(self._engine.policy.tree.root, RowGroup(cut(self._native, start, stop), start))]
        while waiting:
            step, group = waiting.pop()
            rows = group.rows()
            for outcome, chosen in masks_by_outcome(self._ask(step, group, rows)).items():
                if not chosen.count:
                    continue
                then, part = step.after(outcome), RowGroup(rows, start, (*group.masks, chosen))
                if then.check is not None:
                    waiting.append((then, part))
                    continue
                ended.append((then, chosen.count))
                if then.value == TRUE:
                    true.append(part)
        self._engine.count(ended)
        return true

    def _ask(self, step: Step, group: RowGroup, rows: Any) -> list[Any]:
        """The next outcomes of each batch of rows. One that went wrong is set aside."""
        engine = self._engine
        assert step.check is not None
        unit = engine.program.units[step.check]
        size, batches, positions = unit.batch or 1, [], cache(group.positions)
        for start in range(0, len(rows), size):
            batch = cut(rows, start, start + size)
            count, labels = len(batch), row_labels(batch)
            result = invoke_limited(unit, [batch], partial(self._renew, step.check, count))
            outcomes = _outcomes(result, labels, count, rows, unit)
            if outcomes is not None:
                engine.record(step.check, result, count)
            else:
                self._set_aside(step, step.check, positions()[start : start + size], result)
                outcomes = np.full(count, FAILED, np.uint8)
            batches.append(outcomes)
        return batches

    def _renew(self, check: int, rows: int, failure: Result) -> bool:
        self._engine.record(check, failure, rows)
        return True  # A rule with a spending cap does not come this way.

    def _set_aside(self, step: Step, check: int, positions: Positions, result: Result) -> None:
        evaluations = [
            Evaluation(self._engine.program, _row(at, {}), step) for at in positions.tolist()
        ]
        batch = BatchCall(self._engine, check, evaluations, self._gather)
        batch.next_arguments()  # This call has already been made.
        batch.accept(result)
        complete(batch)
        self._failed_batches += evaluations

    def _finish(self, evaluations: Iterable[Evaluation], start: int, stop: int) -> RowGroup:
        closed = BatchExecutor(self._engine, self._gather).run(evaluations)
        return self._true_among(closed, start, stop)

    def _true_among(self, closed: Generator[Evaluation], start: int, stop: int) -> RowGroup:
        """Those whose answer is true, of some rows between `start` and `stop`."""
        flags = np.zeros(stop - start, bool)
        with closing(closed):
            for evaluation in closed:
                answer = self._engine.checked(evaluation).answer
                flags[evaluation.item.position - start] = answer is True
                self._undecided += evaluation.capped
        return RowGroup(cut(self._native, start, stop), start, (Mask(flags),))

    def _rows(self, with_cells: bool = False) -> "_Rows":
        engine = self._engine
        with_cells |= bool(engine.cache or engine.program.priced_by_item)
        return _Rows(
            self._frame, with_cells or not all(unit.batch for unit in engine.program.units)
        )

    def _gather(self, rows: list[Row]) -> Any:
        return _gathered(self._native, rows)


def _outcomes(result: Result, labels: Any, size: int, rows: Any, check: Unit) -> Any:
    """A flag or an outcome for each row of a batch, unless something is amiss."""
    if result.error is not None:
        return None
    returned = result.value
    if is_series(returned) and len(returned) == size:
        try:
            returned = aligned(returned, labels)
        except Misaligned:
            return None
    outcomes = flags_or_outcomes(returned, rows, check)
    return outcomes if outcomes is not None and len(outcomes) == size else None


def _row(position: int, values: dict[str, Any]) -> Row:
    row = Row(values)
    row.position = position
    return row
