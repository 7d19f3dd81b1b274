"""Learn a 3-term DNF as a halfspace over triples of literals. It tolerates wrong labels.

The lift has a coordinate for each clause of three variables, which is 1 where the row breaks it.
A 3-CNF is true where the coordinates of its clauses sum to zero, and that is a halfspace.
"""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import SVC

from askless.errors import InputError
from askless.learn.dnf.bits import Bools

MAX_ENTRIES = 200_000  # of the lifted rows, for a linear program
MAX_ROWS = 8_000  # half a gigabyte of kernel
_BLOCK = 512  # rows


def fit_halfspace(
    bits: Bools, labels: Bools, penalty: float
) -> "SparseHalfspace | KernelHalfspace":
    """By linear programming where the lift is small, and otherwise through its kernel."""
    rows, variables = bits.shape
    if rows * math.comb(variables, min(variables, 3)) <= MAX_ENTRIES:
        return SparseHalfspace(bits, labels, penalty)
    if rows > MAX_ROWS:
        raise InputError(
            f'method="halfspace" takes up to {MAX_ROWS:,} rows of this width, not {rows:,}. '
            'Fit on a sample, or use method="cnf" if no label is wrong.'
        )
    return KernelHalfspace(bits, labels, penalty)


def triples(variables: int) -> NDArray[np.intp]:
    return np.array(list(combinations(range(variables), min(variables, 3))))


def lift(bits: Bools, triples: NDArray[np.intp]) -> sparse.csr_array:
    """A row breaks exactly one of the eight clauses over each triple of variables."""
    count, size = triples.shape
    broken = bits[:, triples] @ (1 << np.arange(size)) + 8 * np.arange(count)
    starts = count * np.arange(len(bits) + 1)
    return sparse.csr_array((np.ones(broken.size), broken.ravel(), starts), (len(bits), 8 * count))


def kernel(left: Bools, right: Bools) -> NDArray[np.float64]:
    """The lift's inner product: the number of triples of variables on which two rows agree."""
    variables = left.shape[1]
    by_agreement = np.array([float(math.comb(n, min(variables, 3))) for n in range(variables + 1)])
    signs = 2 * right.T.astype(np.float32) - 1
    products = np.empty((len(left), len(right)))
    for start in range(0, len(left), _BLOCK):
        # Start from the agreements of an all-zero row. Each one then gains or loses one.
        agreements = left[start : start + _BLOCK] @ signs + (signs < 0).sum(axis=0)
        products[start : start + _BLOCK] = by_agreement[agreements.astype(np.intp)]
    return products


class SparseHalfspace:
    """Minimises the sum of the weights plus `penalty` times the hinge loss."""

    def __init__(self, bits: Bools, labels: Bools, penalty: float) -> None:
        every_triple = triples(bits.shape[1])
        lifted = lift(bits, every_triple)
        rows, width = lifted.shape
        # Each triple's coordinates sum to 1, so the bias can stand in for weights of either sign.
        signs = sparse.diags_array(np.where(labels, 1.0, -1.0))
        margins = signs @ sparse.hstack([lifted, -np.ones((rows, 1))])
        solution = linprog(
            np.r_[np.ones(width), 0, np.full(rows, penalty)],
            A_ub=sparse.hstack([margins, -sparse.eye_array(rows)]),
            b_ub=-np.ones(rows),
            bounds=[(0, None)] * width + [(None, None)] + [(0, None)] * rows,
        )
        if not solution.success:
            raise InputError(f"The linear program failed: {solution.message} Try a smaller C.")
        weights = solution.x[:width].reshape(-1, 8)
        used = weights.any(axis=1)
        self._triples, self._weights = every_triple[used], weights[used].ravel()
        self._bias = solution.x[width]

    def predict(self, bits: Bools) -> Bools:
        return np.concatenate(
            [lift(block, self._triples) @ self._weights < self._bias for block in _blocks(bits)]
        )


class KernelHalfspace:
    """A support vector machine, which never builds the lift."""

    def __init__(self, bits: Bools, labels: Bools, penalty: float) -> None:
        machine = SVC(C=penalty, kernel="precomputed").fit(kernel(bits, bits), labels)
        self._support = bits[machine.support_]
        self._weights, self._bias = machine.dual_coef_[0], machine.intercept_[0]

    def predict(self, bits: Bools) -> Bools:
        return np.concatenate(
            [kernel(block, self._support) @ self._weights > -self._bias for block in _blocks(bits)]
        )


def _blocks(bits: Bools) -> list[Bools]:
    return [bits[start : start + _BLOCK] for start in range(0, len(bits), _BLOCK)]
