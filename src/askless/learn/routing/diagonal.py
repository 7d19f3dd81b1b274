"""Linear UCB with a diagonal covariance, whose time goes with a row's nonzero features."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Feedback, Floats, Row, jitable

OPTIMISM = 0.5


class Diagonal(NamedTuple):
    costs: Floats
    weights: Floats
    variances: Floats

    def favourite(self, row: Row) -> int:
        best, highest = 0, -np.inf
        for action in range(len(self.costs)):
            mean, variance = _predict(self, action, row)
            bound = mean + OPTIMISM * np.sqrt(variance) - self.costs[action]
            if bound > highest:
                best, highest = action, bound
        return best

    def exploration(self, heard: float) -> float:
        return 1 / (1 + heard)

    def update(self, row: Row, feedback: Feedback) -> None:
        weights, variances = self.weights[feedback.action], self.variances[feedback.action]
        mean, variance = _predict(self, feedback.action, row)
        step = (feedback.reward - mean) / (1 + variance)
        for i, j in enumerate(row.columns):
            weights[j] += step * variances[j] * row.values[i]
            variances[j] /= 1 + variances[j] * row.values[i] ** 2


def new_diagonal(costs: Floats, width: int) -> Diagonal:
    return Diagonal(costs, np.zeros((len(costs), width)), np.ones((len(costs), width)))


@jitable
def _predict(model: Diagonal, action: int, row: Row) -> tuple[float, float]:
    mean = variance = 0.0
    for i, j in enumerate(row.columns):
        mean += model.weights[action, j] * row.values[i]
        variance += model.variances[action, j] * row.values[i] ** 2
    return mean, variance
