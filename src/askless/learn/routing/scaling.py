"""Bring features of any scale to about 1, with statistics that are kept as rows arrive."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Floats, jitable

AS_GIVEN, DENSE, SPARSE = range(3)

LARGEST = 1e100
"""Past this, sums of squares could overflow."""
FARTHEST = 6.0
"""Features are clipped at this many units, so one outlier cannot flatten its column."""
_SETTLED = 1_000  # rounds
_FIRST, _TAKE_OVER = 16, 48  # values of a column
_TINY = 1e-290
_SEEN, _MEAN, _SQUARES, _CENTRE, _GAIN = range(5)


class Scaler(NamedTuple):
    """Dense columns become z-scores. Sparse ones keep their zeros, and average 1 in size.

    A column's first values cannot be clipped, so they only set a scale by which to clip the next,
    and are then forgotten.
    """

    kind: int
    moments: Floats
    """A row each for running statistics, and for the centre and gain that are in use."""


def new_scaler(kind: int, width: int) -> Scaler:
    return Scaler(kind, np.zeros((5, 0 if kind == AS_GIVEN else width)))


@jitable
def is_watching(scaler: Scaler, rounds: int, coin: float) -> bool:
    """Whether to update the statistics. Once dense ones are stable, one row in eight does."""
    return scaler.kind == SPARSE or rounds < _SETTLED or int(coin * 2**30) % 8 == 0


@jitable
def observe(scaler: Scaler, row: FeatureRow) -> None:
    if scaler.kind == DENSE:
        for j in range(len(row.values)):
            _include(scaler.moments, j, row.values[j], True)
    elif scaler.kind == SPARSE:
        for i, j in enumerate(row.columns):
            if abs(row.values[i]) > _TINY:
                _include(scaler.moments, j, abs(row.values[i]), False)


@jitable
def _include(moments: Floats, j: int, value: float, centred: bool) -> None:
    """Welford's update of one column."""
    centre, gain = moments[_CENTRE, j], moments[_GAIN, j]
    if gain > 0:
        value = centre + _clip((value - centre) * gain) / gain
    moments[_SEEN, j] += 1
    seen = moments[_SEEN, j]
    count = seen if seen <= _FIRST else seen - _FIRST
    if count == 1:
        moments[_MEAN, j], moments[_SQUARES, j] = value, 0.0
    gap = value - moments[_MEAN, j]
    moments[_MEAN, j] += gap / count
    moments[_SQUARES, j] += gap * (gap - gap / count)
    if _FIRST < seen < _TAKE_OVER:
        return
    if centred:
        squares, moments[_CENTRE, j] = moments[_SQUARES, j], moments[_MEAN, j]
        moments[_GAIN, j] = np.sqrt(count / squares) if squares > _TINY else 0.0
    else:
        moments[_GAIN, j] = 1 / moments[_MEAN, j]


@jitable
def scale(scaler: Scaler, row: FeatureRow, buffer: FeatureRow) -> FeatureRow:
    """The scaled row, written in `buffer`. It ends with a constant, for an intercept."""
    if scaler.kind == AS_GIVEN:
        return row
    size, centre, gain = len(row.values), scaler.moments[_CENTRE], scaler.moments[_GAIN]
    if scaler.kind == DENSE:
        for j in range(size):
            buffer.columns[j] = j
            buffer.values[j] = _clip((row.values[j] - centre[j]) * gain[j])
    else:
        for i, j in enumerate(row.columns):
            buffer.columns[i] = j
            buffer.values[i] = _clip(row.values[i] * gain[j])
    buffer.columns[size], buffer.values[size] = len(gain), 1.0
    return FeatureRow(buffer.columns[: size + 1], buffer.values[: size + 1])


@jitable
def _clip(value: float) -> float:
    return min(max(value, -FARTHEST), FARTHEST)
