"""Linear UCB with a diagonal covariance, whose time goes with a row's nonzero features."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Feedback, Floats, Row, jitable
from askless.learn.routing.stakes import Stakes, note, promise


class Diagonal(NamedTuple):
    stakes: Stakes
    weights: Floats
    variances: Floats

    def favourite(self, row: Row) -> int:
        best, highest = 0, -np.inf
        for action in range(len(self.weights)):
            mean, variance = _predict(self, action, row)
            bound = promise(self.stakes, action, mean, variance)
            if bound > highest:
                best, highest = action, bound
        return best

    def exploration(self, heard: float) -> float:
        return 1 / (1 + heard)

    def update(self, row: Row, feedback: Feedback) -> None:
        note(self.stakes, feedback.action, feedback.reward)
        weights, variances = self.weights[feedback.action], self.variances[feedback.action]
        mean, variance = _predict(self, feedback.action, row)
        step = (feedback.reward - mean) / (1 + variance)
        for i, j in enumerate(row.columns):
            weights[j] += step * variances[j] * row.values[i]
            variances[j] /= 1 + variances[j] * row.values[i] ** 2


def new_diagonal(stakes: Stakes, width: int) -> Diagonal:
    shape = len(stakes.costs), width
    return Diagonal(stakes, np.zeros(shape), np.ones(shape))


@jitable
def _predict(model: Diagonal, action: int, row: Row) -> tuple[float, float]:
    mean = variance = 0.0
    for i, j in enumerate(row.columns):
        mean += model.weights[action, j] * row.values[i]
        variance += model.variances[action, j] * row.values[i] ** 2
    return mean, variance
