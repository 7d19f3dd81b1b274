"""The executor for dataframes. A batch function gets the undecided rows in the caller's type.

Where every check takes batches, rows move down the plan's tree together, with no Python object for
each. Other rules, and rows that meet a failure, go through the batch executor.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import narwhals
import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE
from askless.runtime.calls.batch import Batch
from askless.runtime.calls.columns import outcomes_of
from askless.runtime.calls.invoke import Result
from askless.runtime.calls.pipeline import call, require_sync
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.batches import Batches, finish_batch
from askless.runtime.steps import Step

Frame = narwhals.DataFrame[Any]
Positions = NDArray[np.intp]

_LARGEST_CHUNK = 1 << 21
_WORTH_PLANNING = 0.02  # seconds of checks in a chunk
_ROWS_AT_A_TIME = 4096


class Row(dict[str, Any]):
    """A row as a mapping, which knows its place in the frame."""

    position: int


class _Cohort(NamedTuple):
    """Rows that stand at one step. With no `offsets`, they are the run of rows from `start`."""

    step: Step
    rows: Frame
    start: int
    offsets: Positions | None = None

    def positions(self, chosen: Positions) -> Positions:
        """Where some of its rows are in the whole frame."""
        return self.start + (chosen if self.offsets is None else self.offsets[chosen])

    def part(self, step: Step, chosen: Positions) -> "_Cohort":
        if len(chosen) == len(self.rows):
            return self._replace(step=step)
        offsets = chosen if self.offsets is None else self.offsets[chosen]
        return _Cohort(step, self.rows[chosen], self.start, offsets)


def mask(core: Core, native: Any) -> Any:
    frame = _as_frame(native)
    return _as_column(frame, _Pass(core, frame).mask())


def filtered(core: Core, native: Any) -> Any:
    frame = _as_frame(native)
    return frame[np.flatnonzero(_Pass(core, frame).mask())].to_native()


def _as_frame(native: Any) -> Frame:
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

    def __init__(self, core: Core, frame: Frame) -> None:
        require_sync(core.program)
        self._core, self._frame = core, frame
        self._true = np.zeros(len(frame), bool)
        self._troubled: list[Case] = []

    def mask(self) -> NDArray[np.bool_]:
        """Whether each row's answer is true."""
        core, size = self._core, len(self._frame)
        program = core.program
        vectorised = program.units and all(unit.batch and not unit.needs for unit in program.units)
        if core.supervised or not vectorised or core.tree.root.check is None:
            self._finish(map(core.open, self._rows()))
            return self._true
        start = 0
        while start < size:
            stop = min(start + self._chunk(), size)
            self._sweep(start, stop)
            troubled, self._troubled = self._troubled, []
            self._finish(iter(sorted(troubled, key=lambda case: case.item.position)))
            start = stop
        return self._true

    def _chunk(self) -> int:
        """Chunks start small, so that little is spent on a poor order, and grow fast if cheap."""
        core = self._core
        rows = 3 * core.experience + 16
        if core.spent and not core.meter.priced:
            affordable = int(_WORTH_PLANNING * core.experience / core.spent)
            rows = max(rows, min(affordable, 256 * core.experience))
        return min(rows, max(core.program.largest_batch, _LARGEST_CHUNK))

    def _sweep(self, start: int, stop: int) -> None:
        ended: list[tuple[Step, int]] = []
        cohorts = [_Cohort(self._core.tree.root, self._frame[start:stop], start)]
        while cohorts:
            cohort = cohorts.pop()
            outcomes = self._ask(cohort)
            for outcome in (FALSE, TRUE, MAYBE):
                chosen = outcomes == outcome
                if not (count := int(np.count_nonzero(chosen))):
                    continue
                then = cohort.step.after(outcome)
                if then.check is not None:
                    cohorts.append(cohort.part(then, np.flatnonzero(chosen)))
                    continue
                ended.append((then, count))
                if then.value == TRUE:
                    self._true[cohort.positions(np.flatnonzero(chosen))] = True
        with self._core.lock:
            for step, count in ended:
                self._core.count(step, count)
            self._core.review()

    def _ask(self, cohort: _Cohort) -> NDArray[np.uint8]:
        """The next outcome of each row. Rows in a batch that went wrong are set aside."""
        core, step, rows = self._core, cohort.step, cohort.rows
        assert step.check is not None
        unit = core.program.units[step.check]
        size, parts = unit.batch or 1, []
        for start in range(0, len(rows), size):
            batch = rows if len(rows) <= size else rows[start : start + size]
            result = call(unit, [batch.to_native()])
            outcomes = None if result.error else outcomes_of(result.value)
            if outcomes is not None and len(outcomes) == len(batch):
                with core.lock:
                    core.pay_for(step.check, result.share(len(batch)), len(batch))
            else:
                positions = cohort.positions(start + np.arange(len(batch)))
                self._set_aside(step, step.check, positions, result)
                outcomes = np.full(len(batch), FAILED, np.uint8)
            parts.append(outcomes)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _set_aside(self, step: Step, check: int, positions: Positions, result: Result) -> None:
        cases = [Case(self._core.program, _row(at, {}), step) for at in positions.tolist()]
        batch = Batch(self._core, check, cases, self._gather)
        batch.accept(result)
        finish_batch(self._core, check, batch)
        self._troubled += cases

    def _finish(self, cases: Iterator[Case]) -> None:
        for case in Batches(self._core, self._gather).run(cases):
            self._true[case.item.position] = case.answer is True

    def _rows(self) -> Iterator[Row]:
        positions = range(len(self._frame))
        if all(unit.batch for unit in self._core.program.units):
            return (_row(position, {}) for position in positions)
        cells = self._frame.iter_rows(named=True, buffer_size=_ROWS_AT_A_TIME)
        return map(_row, positions, cells)

    def _gather(self, rows: list[Row]) -> Any:
        return self._frame[[row.position for row in rows]].to_native()


def _row(position: int, cells: dict[str, Any]) -> Row:
    row = Row(cells)
    row.position = position
    return row
