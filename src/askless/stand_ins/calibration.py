"""Turns a few scores into a chance, by logistic regression on scores made before their labels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.stats.sample import Floats

_MEMORY = 4096  # rows
_REFIT_GROWTH = 1 / 24
_RIDGE = 8.0
_NEWTON_STEPS = 3
_TABLE_MEMORY = 4096
_USUAL_SLOPE, _USUAL_NOISE = 1.15, -5.5  # on real judges. The second is the log odds of twice it
_INTERCEPT_RIDGE, _NOISE_RIDGE = 0.5, 3.0
_STEEPER_RIDGE = 40.0  # A few easy examples must not make it sure of itself.
_RECENCY = 1.5  # the power of its place by which an example counts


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


class Calibration:
    """The same for a table, in batches. It allows for answers that no score can foretell.

    Attributes:
        examples: Oldest first, each with its score, its leading numbers and its label.
        noise: The share of the labels that seem to be flipped at random.
    """

    def __init__(self, examples: Floats) -> None:
        self.examples, self.noise = examples, 0.0
        self._prior = np.append(np.eye(examples.shape[1])[1] * _USUAL_SLOPE, _USUAL_NOISE)
        self._coefficients = self._prior
        self._refit()

    def chances(self, scores: Floats, numbers: NDArray[Any]) -> Floats:
        chances = _chances(_inputs(scores, numbers), self._coefficients[:-1])
        return self.noise + (1 - 2 * self.noise) * chances

    def add(self, scores: Floats, numbers: NDArray[Any], labels: NDArray[Any]) -> None:
        new = np.column_stack([scores, numbers, labels])
        self.examples = np.vstack([self.examples, new])[-_TABLE_MEMORY:]
        self._refit()

    def _refit(self) -> None:
        from scipy.optimize import minimize

        inputs = _inputs(self.examples[:, 0], self.examples[:, 1:-1])
        signs = 2 * self.examples[:, -1] - 1
        weights = np.linspace(0, 1, len(signs) + 1)[1:] ** _RECENCY * (1 + _RECENCY)
        ridge = np.array([_INTERCEPT_RIDGE, *[_RIDGE] * (len(self._prior) - 2), _NOISE_RIDGE])

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            noise, away = sigmoid(coefficients[-1]) / 2, coefficients - self._prior
            ridge[1] = _STEEPER_RIDGE if away[1] > 0 else _RIDGE
            clean = _chances(inputs * signs[:, None], coefficients[:-1])
            chances = noise + (1 - 2 * noise) * clean + 1e-12
            pull = weights / chances
            slopes = (pull * signs * (1 - 2 * noise) * clean * (1 - clean)) @ inputs
            by_noise = pull @ (1 - 2 * clean) * noise * (1 - 2 * noise)
            value = ridge @ away**2 / 2 - weights @ np.log(chances)
            return value, ridge * away - np.append(slopes, by_noise)

        self._coefficients = minimize(loss, self._prior, jac=True, method="L-BFGS-B").x
        self.noise = sigmoid(self._coefficients[-1]) / 2


def _inputs(scores: Floats, numbers: Floats) -> Floats:
    return np.column_stack([np.ones(len(scores)), scores, numbers])
