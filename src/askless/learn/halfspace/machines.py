"""Minimise ‖v‖²/2 plus C times the summed loss, over the kernel's features or a few of them."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from askless.learn.halfspace.geometry import Floats, blocks, kernel

Loss = Literal["hinge", "absolute"]

_STEPS_FOR_A_ROW = 300  # libsvm can take hours at a large C
_ROUNDING = {"hinge": 1.0, "absolute": 0.2}
_ROWS_FOR_A_LANDMARK = 20


@dataclass(frozen=True)
class Expansion:
    """A weighted sum of the kernel at some centres, which aims at -1 and 1."""

    centres: Floats
    weights: Floats
    bias: float
    gamma: float | None
    converged: bool

    def margins(self, rows: Floats) -> Floats:
        parts = blocks(len(rows), len(self.centres))
        sums = [kernel(rows[part], self.centres, self.gamma) @ self.weights for part in parts]
        return np.concatenate(sums) + self.bias


class Exact:
    """Every row may be a centre, so time and memory grow with the square of their number."""

    def __init__(self, rows: Floats, signs: Floats, gamma: float | None, *, loss: Loss) -> None:
        self._rows, self._signs, self._gamma, self._loss = rows, signs, gamma, loss
        self._products = kernel(rows, rows, gamma)

    def solve(self, C: float) -> Expansion:
        machine = SVC() if self._loss == "hinge" else SVR(epsilon=0)
        steps = _STEPS_FOR_A_ROW * max(len(self._rows), 1000)
        machine.set_params(kernel="precomputed", C=C, max_iter=steps)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            machine.fit(self._products, self._signs)
        weights, bias = machine.dual_coef_[0], machine.intercept_[0]
        centres = self._rows[machine.support_]
        return Expansion(centres, weights, bias, self._gamma, converged=not machine.fit_status_)


class Nystrom:
    """Only the landmarks are centres, so time and memory grow in step with the rows."""

    def __init__(
        self, rows: Floats, signs: Floats, gamma: float | None, *, loss: Loss, landmarks: Floats
    ) -> None:
        self._signs, self._gamma, self._loss, self._landmarks = signs, gamma, loss, landmarks
        self._features = kernel(rows, landmarks, gamma)
        self._mean = self._features.mean(axis=0)
        self._features -= self._mean
        # In this basis the norm is Euclidean and the features are uncorrelated.
        values, vectors = linalg.eigh(kernel(landmarks, landmarks, gamma))
        kept = values > 1e-11 * values[-1]
        basis = vectors[:, kept] / np.sqrt(values[kept])
        sample = self._features[:: max(1, len(rows) // (_ROWS_FOR_A_LANDMARK * len(landmarks)))]
        sample = sample @ basis
        variances, rotation = linalg.eigh(sample.T @ sample / len(sample))
        self._basis, self._variances = basis @ rotation, variances.clip(min=0)

    def solve(self, C: float) -> Expansion:
        """By L-BFGS, with the loss's corners rounded and each direction scaled by its curvature."""
        features, signs, rounding = self._features, self._signs, _ROUNDING[self._loss]
        penalty = 1 / (C * len(signs))
        scales = 1 / np.sqrt(self._variances + 4 * penalty)
        basis = self._basis * scales
        least_pull = 0 if self._loss == "hinge" else -1

        def objective(point: Floats) -> tuple[float, Floats]:
            shortfalls = 1 - signs * (features @ (basis @ point[:-1]) + point[-1])
            pulls = (shortfalls / rounding).clip(least_pull, 1)
            shrinkage = penalty * scales**2 * point[:-1]
            value = np.mean(pulls * (shortfalls - rounding * pulls / 2))
            slopes = -signs * pulls / len(signs)
            gradient = np.append(slopes @ features @ basis + shrinkage, slopes.sum())
            return float(value + shrinkage @ point[:-1] / 2), gradient

        start, options = np.zeros(len(scales) + 1), {"maxiter": 500, "ftol": 1e-5}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        weights = basis @ found.x[:-1]
        bias = float(found.x[-1] - self._mean @ weights)
        return Expansion(self._landmarks, weights, bias, self._gamma, converged=found.status != 1)


def choose_landmarks(rows: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Centres of clusters, which cover the rows better than a random few do."""
    sample = rows[rng.permutation(len(rows))[: _ROWS_FOR_A_LANDMARK * count]]
    distinct = np.unique(sample, axis=0)
    if len(distinct) <= count:
        return distinct
    clusters = KMeans(count, init=rng.permutation(distinct)[:count], max_iter=5).fit(sample)
    centres: Floats = clusters.cluster_centers_
    return centres
