"""Bring features of any scale to about 1, with statistics that are kept as rows arrive."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Floats, Row, jitable

AS_GIVEN, DENSE, SPARSE = range(3)

LARGEST = 1e100
"""Past this, sums of squares could overflow."""
FARTHEST = 6.0
"""Features are clipped at this many units, so one wild value cannot flatten its column."""
_SETTLED = 1_000  # rounds


class Scaler(NamedTuple):
    """Dense columns become z-scores. Sparse ones keep their zeros, and average 1 in size."""

    kind: int
    moments: Floats
    """For each column: the values seen, their mean, their squared deviations, and 1 over a unit."""


def new_scaler(kind: int, width: int) -> Scaler:
    return Scaler(kind, np.zeros((4, 0 if kind == AS_GIVEN else width)))


@jitable
def is_watching(scaler: Scaler, rounds: int, coin: float) -> bool:
    """Dense columns soon settle, and then one row in eight will do, by the coin's low digits."""
    return scaler.kind == SPARSE or rounds < _SETTLED or int(coin * 2**30) % 8 == 0


@jitable
def observe(scaler: Scaler, row: Row) -> None:
    seen, mean, squares, gain = (
        scaler.moments[0],
        scaler.moments[1],
        scaler.moments[2],
        scaler.moments[3],
    )
    if scaler.kind == DENSE:
        for j in range(len(row.values)):  # Welford's update
            gap = row.values[j] - mean[j]
            if abs(gap) * gain[j] > FARTHEST:
                gap = np.copysign(FARTHEST / gain[j], gap)
            seen[j] += 1
            step = gap / seen[j]
            mean[j] += step
            squares[j] += gap * (gap - step)
            gain[j] = np.sqrt(seen[j] / squares[j]) if squares[j] > 1e-290 else 0.0
    elif scaler.kind == SPARSE:
        for i, j in enumerate(row.columns):
            size = abs(row.values[i])
            if size > 1e-290:
                if size * gain[j] > FARTHEST:
                    size = FARTHEST * mean[j]
                seen[j] += 1
                mean[j] += (size - mean[j]) / seen[j]
                gain[j] = 1 / mean[j]


@jitable
def scale(scaler: Scaler, row: Row, room: Row) -> Row:
    """The scaled row, written in `room`. It ends with a constant, for an intercept."""
    if scaler.kind == AS_GIVEN:
        return row
    size, mean, gain = len(row.values), scaler.moments[1], scaler.moments[3]
    if scaler.kind == DENSE:
        for j in range(size):
            room.columns[j] = j
            room.values[j] = _clip((row.values[j] - mean[j]) * gain[j])
    else:
        for i, j in enumerate(row.columns):
            room.columns[i] = j
            room.values[i] = _clip(row.values[i] * gain[j])
    room.columns[size], room.values[size] = len(gain), 1.0
    return Row(room.columns[: size + 1], room.values[: size + 1])


@jitable
def _clip(value: float) -> float:
    return min(max(value, -FARTHEST), FARTHEST)
