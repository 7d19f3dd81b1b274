"""Rows in the unit ball, a sigmoid of the margin, and the kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.floating[Any]]

_INSIDE = 0.95  # Fitting every row in would let one outlier shrink the others to a point.
_BLOCK = 250_000  # entries, which stay in the processor's cache


def sigmoid(margins: Floats, steepness: float) -> Floats:
    """The transfer function φ, whose slope at zero is `steepness`."""
    chances: Floats = expit(4 * steepness * margins)
    return chances


def into_ball(rows: Floats) -> Floats:
    """Each row, or the nearest point of the unit ball."""
    inside: Floats = rows / np.hypot.reduce(rows, axis=1, keepdims=True, initial=0).clip(min=1)
    return inside


def radius(rows: Floats) -> float:
    """Of a ball about the origin that holds most rows."""
    return float(np.quantile(np.linalg.norm(rows, axis=1), _INSIDE)) or 1.0


def kernel(left: Floats, right: Floats, gamma: float | None = None) -> Floats:
    """1 / (1 - b/2), where b is the inner product, or with `gamma` the RBF kernel.

    The RBF kernel is an inner product of unit vectors, so only without it must rows be in the ball.
    """
    products = np.empty((len(left), len(right)))
    squares = np.square(right).sum(axis=1)
    for part in blocks(len(left), len(right)):
        base = np.matmul(left[part], right.T, out=products[part])
        if gamma is not None:
            base *= 2
            base -= squares
            base -= np.square(left[part]).sum(axis=1, keepdims=True)
            np.exp(gamma * base.clip(-40 / gamma, 0), out=base)  # Underflow is slow.
        np.divide(2, 2 - base, out=base)
    return products


def blocks(count: int, width: int) -> Iterator[slice]:
    """Runs of `count` rows, each small enough to handle at this width."""
    step = max(1, _BLOCK // max(1, width))
    return (slice(start, start + step) for start in range(0, count, step))
