"""Sub-sample covering: few rows, and time that is exponential in the size of the sub-sample.

The fuzzy loss is not convex. But under some relabelling of a sub-sample, namely the best
halfspace's own answers, the hinge loss finds nearly that halfspace. So every relabelling is tried.
"""

import math
import warnings
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from askless.errors import InputError
from askless.learn.halfspace.geometry import Floats, blocks, sigmoid

MAX_SUBSAMPLE = 20
MAX_WORK = 1e9


class Covering:
    """The candidate with the least fuzzy loss on all rows. Its weights have norm 1."""

    def __init__(
        self,
        rows: Floats,
        signs: Floats,
        size: int,
        draws: int,
        steepness: float,
        rng: np.random.Generator,
    ) -> None:
        count, width = rows.shape
        size = min(size, count)
        if size > MAX_SUBSAMPLE:
            raise InputError(f"subsample must be at most {MAX_SUBSAMPLE}, not {size}.")
        draws = min(draws, math.comb(count, size))
        if draws * 2**size * (count + 10 * size * width) > MAX_WORK:
            raise InputError(
                f"Covering would try {draws * 2**size:,} halfspaces on {count:,} rows of {width:,} "
                'columns, which is too many. Lower subsample or draws, or use method="auto".'
            )
        rows = np.column_stack([rows, np.ones(count)])
        chosen = _subsamples(count, size, draws, rng)
        # Flipping every label only negates the fit, so half of the relabellings are enough.
        labellings = np.array([(1, *rest) for rest in product((1, -1), repeat=size - 1)], np.int8)
        least, best = math.inf, np.zeros(width + 1)
        for part in blocks(draws * len(labellings), max(count, 10 * size * width)):
            draw, labelling = np.divmod(range(draws * len(labellings))[part], len(labellings))
            fits = _hinge_fits(rows[chosen[draw]] * labellings[labelling, :, None], steepness**2)
            fits /= np.linalg.norm(fits[:, :-1], axis=1, keepdims=True).clip(min=1e-12)
            losses = sigmoid(-signs * (fits @ rows.T), steepness).mean(axis=1)
            fits, losses = np.r_[fits, -fits], np.r_[losses, 1 - losses]
            if losses.min() < least:
                least, best = losses.min(), fits[losses.argmin()]
        self.weights, self.bias = best[:-1], float(best[-1])

    def margins(self, rows: Floats) -> Floats:
        return rows @ self.weights + self.bias


def _subsamples(count: int, size: int, draws: int, rng: np.random.Generator) -> NDArray[np.intp]:
    if draws == math.comb(count, size):
        return np.array(list(combinations(range(count), size)))
    return np.array([rng.choice(count, size, replace=False) for _ in range(draws)])


def _hinge_fits(problems: Floats, penalty: float) -> Floats:
    """For each stack of rows, already multiplied by their labels, the weights of a linear SVM.

    Problems on columns of their own do not interact, so one call to the solver does them all.
    """
    count, size, width = problems.shape
    labels = np.resize([1, -1], count * size)  # The solver wants both, and sees only the product.
    signed = problems * labels.reshape(count, size, 1)
    diagonal = np.arange(count + 1, dtype=np.int32)
    joined = sparse.bsr_array((signed, diagonal[:-1], diagonal)).tocsr()
    machine = LinearSVC(C=penalty, loss="hinge", fit_intercept=False, tol=1e-2, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # A rough fit is still a candidate.
        weights: Floats = machine.fit(joined, labels).coef_.reshape(count, width)
    return weights
