"""The executor for dataframes. A batch function gets the undecided rows in the caller's type.

Where every check takes batches, rows move down the plan's tree together, with no Python object for
each. Other rules, and rows that meet a failure, go through the batch executor.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import narwhals
import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE
from askless.runtime.calls.alignment import Misaligned, aligned, is_series, row_labels
from askless.runtime.calls.call import BatchCall, Gather
from askless.runtime.calls.invoke import Result
from askless.runtime.calls.limited import invoke_limited, require_sync
from askless.runtime.calls.pipeline import complete
from askless.runtime.calls.values import outcomes_of
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.executors.frame_rows import Frame, Positions, cells, take
from askless.runtime.steps import Step

_LARGEST_CHUNK = 1 << 21
_WORTH_PLANNING = 0.02  # seconds of checks in a chunk


class Row(dict[str, Any]):
    """A row as a mapping, which knows its place in the frame."""

    position: int


class _RowGroup(NamedTuple):
    """Rows that stand at one step. With no `offsets`, they are the run of rows from `start`."""

    step: Step
    rows: Frame
    start: int
    offsets: Positions | None = None

    def positions(self, chosen: Positions) -> Positions:
        """Where some of its rows are in the whole frame."""
        return self.start + (chosen if self.offsets is None else self.offsets[chosen])

    def part(self, step: Step, chosen: Positions) -> "_RowGroup":
        if len(chosen) == len(self.rows):
            return self._replace(step=step)
        offsets = chosen if self.offsets is None else self.offsets[chosen]
        return _RowGroup(step, take(self.rows, chosen), self.start, offsets)


Decide = Callable[[Iterable[Row], Gather], Generator[Evaluation]]
"""Another way to decide the rows, in order, than as a stream."""


def mask(engine: Engine, native: Any, decide: Decide | None = None) -> Any:
    frame = _as_frame(native)
    return _as_column(frame, _Pass(engine, frame).mask(decide))


def filtered(engine: Engine, native: Any, decide: Decide | None = None) -> Any:
    frame = _as_frame(native)
    return take(frame, np.flatnonzero(_Pass(engine, frame).mask(decide))).to_native()


def evaluations(engine: Engine, native: Any, decide: Decide) -> Generator[Evaluation]:
    """Each row's evaluation, whose item is the row as a mapping."""
    return _Pass(engine, _as_frame(native)).evaluations(decide)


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

    def __init__(self, engine: Engine, frame: Frame) -> None:
        self._engine, self._frame = engine, frame
        self._true = np.zeros(len(frame), bool)
        self._failed_batches: list[Evaluation] = []

    def mask(self, decide: Decide | None) -> NDArray[np.bool_]:
        """Whether each row's answer is true."""
        engine, size = self._engine, len(self._frame)
        if decide:
            self._keep(decide(self._rows(), self._gather))
            return self._true
        program = engine.program
        require_sync(program)
        vectorised = program.units and all(unit.batch and not unit.needs for unit in program.units)
        if not (engine.plain and vectorised) or engine.policy.tree.root.check is None:
            self._finish(map(engine.open, self._rows()))
            return self._true
        start = 0
        while start < size:
            stop = min(start + self._chunk(), size)
            self._decide_chunk(start, stop)
            set_aside, self._failed_batches = self._failed_batches, []
            self._finish(iter(sorted(set_aside, key=lambda evaluation: evaluation.item.position)))
            start = stop
        return self._true

    def evaluations(self, decide: Decide) -> Generator[Evaluation]:
        return decide(self._rows(with_cells=True), self._gather)

    def _chunk(self) -> int:
        """Chunks start small, so that little is spent on a poor order, and grow fast if cheap."""
        accounts = self._engine.accounts
        rows = 3 * accounts.experience + 16
        if accounts.spent and not accounts.estimator.priced:
            affordable = int(_WORTH_PLANNING * accounts.experience / accounts.spent)
            rows = max(rows, min(affordable, 256 * accounts.experience))
        return min(rows, max(self._engine.program.largest_batch, _LARGEST_CHUNK))

    def _decide_chunk(self, start: int, stop: int) -> None:
        ended: list[tuple[Step, int]] = []
        groups = [_RowGroup(self._engine.policy.tree.root, self._frame[start:stop], start)]
        while groups:
            group = groups.pop()
            outcomes = self._ask(group)
            for outcome in (FALSE, TRUE, MAYBE):
                chosen = outcomes == outcome
                if not (count := int(np.count_nonzero(chosen))):
                    continue
                then = group.step.after(outcome)
                if then.check is not None:
                    groups.append(group.part(then, np.flatnonzero(chosen)))
                    continue
                ended.append((then, count))
                if then.value == TRUE:
                    self._true[group.positions(np.flatnonzero(chosen))] = True
        self._engine.count(ended)

    def _ask(self, group: _RowGroup) -> NDArray[np.uint8]:
        """The next outcome of each row. Rows in a batch that went wrong are set aside."""
        engine, step, rows = self._engine, group.step, group.rows
        assert step.check is not None
        unit = engine.program.units[step.check]
        size, parts = unit.batch or 1, []
        for start in range(0, len(rows), size):
            batch = rows if len(rows) <= size else rows[start : start + size]
            renew = partial(self._renew, step.check, len(batch))
            labels = row_labels(native := batch.to_native())
            result = invoke_limited(unit, [native], renew)
            outcomes = _outcomes(result, labels, len(batch))
            if outcomes is not None:
                engine.record(step.check, result, len(batch))
            else:
                positions = group.positions(start + np.arange(len(batch)))
                self._set_aside(step, step.check, positions, result)
                outcomes = np.full(len(batch), FAILED, np.uint8)
            parts.append(outcomes)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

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

    def _finish(self, evaluations: Iterator[Evaluation]) -> None:
        self._keep(BatchExecutor(self._engine, self._gather).run(evaluations))

    def _keep(self, closed: Generator[Evaluation]) -> None:
        with closing(closed):
            for evaluation in closed:
                answer = self._engine.checked(evaluation).answer
                self._true[evaluation.item.position] = answer is True

    def _rows(self, with_cells: bool = False) -> Iterator[Row]:
        positions = range(len(self._frame))
        engine = self._engine
        with_cells |= bool(engine.cache or engine.program.priced_by_item)
        if not with_cells and all(unit.batch for unit in engine.program.units):
            return (_row(position, {}) for position in positions)
        return map(_row, positions, cells(self._frame))

    def _gather(self, rows: list[Row]) -> Any:
        return take(self._frame, np.array([row.position for row in rows])).to_native()


def _outcomes(result: Result, labels: Any, size: int) -> NDArray[np.uint8] | None:
    """An outcome for each row of a batch, unless something is amiss."""
    if result.error is not None:
        return None
    returned = result.value
    if is_series(returned) and len(returned) == size:
        try:
            returned = aligned(returned, labels)
        except Misaligned:
            return None
    outcomes = outcomes_of(returned)
    return outcomes if outcomes is not None and len(outcomes) == size else None


def _row(position: int, values: dict[str, Any]) -> Row:
    row = Row(values)
    row.position = position
    return row
