"""Turns a few scores into a chance, by logistic regression on scores made before their labels."""

import math
from collections.abc import Sequence

import numpy as np

from askless.stats.sample import Floats

_MEMORY = 4096  # rows
_REFIT_GROWTH = 1 / 24
_RIDGE = 8.0
_NEWTON_STEPS = 3


class Calibrator:
    """The first score is a constant, and the second is believed to be log odds until shown not."""

    def __init__(self, scores: int) -> None:
        self._prior = np.eye(scores)[1] * 0.5
        self._coefficients = self._prior
        self._rows = np.empty((0, scores + 2))
        self._new: list[list[float]] = []

    @property
    def rows(self) -> Floats:
        """The recent examples, oldest first: scores, then the label, then the weight."""
        return np.vstack([self._rows, *self._new])

    def chances(self, scores: Floats) -> Floats:
        return _chances(scores, self._coefficients)

    def add(self, scores: Sequence[float], label: bool, weight: float) -> None:
        self._new.append([*scores, label, weight])
        if len(self._new) > max(_REFIT_GROWTH * len(self._rows), 4):
            self.refit(self.rows)

    def refit(self, rows: Floats, steps: int = _NEWTON_STEPS) -> None:
        self._rows, self._new = rows[-_MEMORY:], []
        scores, labels, weights = self._rows[:, :-2], self._rows[:, -2], self._rows[:, -1]
        # An audit stands for many items, but at its full weight one catch would swing the fit.
        # Older rows count less, since the model has improved since.
        weights = np.sqrt(weights) * np.arange(1, len(labels) + 1)
        weights *= len(labels) / max(weights.sum(), 1e-9)
        start = self._coefficients
        self._coefficients = fit_logistic(scores, labels, weights, self._prior, start, steps)


def fit_logistic(
    scores: Floats, labels: Floats, weights: Floats, prior: Floats, start: Floats, steps: int
) -> Floats:
    """Newton's method, with a ridge toward `prior` on all but the first coefficient."""
    ridge = np.full(len(prior), _RIDGE)
    ridge[0] = 0.1
    coefficients = start
    for _ in range(steps):
        chances = _chances(scores, coefficients)
        gradient = scores.T @ (weights * (labels - chances)) - ridge * (coefficients - prior)
        curvature = (scores.T * (weights * chances * (1 - chances))) @ scores + np.diag(ridge)
        step = np.linalg.solve(curvature, gradient)
        # A full step can overshoot where the labels are nearly separable.
        moved = math.sqrt(np.mean((scores @ step) ** 2)) if len(labels) else 0.0
        coefficients = coefficients + step / max(moved, 1.0)
    return coefficients


def _chances(scores: Floats, coefficients: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(scores @ coefficients / 2)
    return chances


def sigmoid(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)
