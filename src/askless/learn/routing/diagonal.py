"""Linear UCB with a diagonal covariance, whose time goes with a row's nonzero features."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Feedback, Floats, jitable
from askless.learn.routing.ucb import RewardStats, record_reward, upper_bound


class Diagonal(NamedTuple):
    stats: RewardStats
    weights: Floats
    variances: Floats

    def favourite(self, row: FeatureRow) -> int:
        best, highest = 0, -np.inf
        for action in range(len(self.weights)):
            mean, variance = _predict(self, action, row)
            bound = upper_bound(self.stats, action, mean, variance)
            if bound > highest:
                best, highest = action, bound
        return best

    def exploration(self, heard: float) -> float:
        return 1 / (1 + heard)

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        record_reward(self.stats, feedback.action, feedback.reward)
        weights, variances = self.weights[feedback.action], self.variances[feedback.action]
        mean, variance = _predict(self, feedback.action, row)
        step = (feedback.reward - mean) / (1 + variance)
        for i, j in enumerate(row.columns):
            weights[j] += step * variances[j] * row.values[i]
            variances[j] /= 1 + variances[j] * row.values[i] ** 2


def new_diagonal(stats: RewardStats, width: int) -> Diagonal:
    shape = len(stats.costs), width
    return Diagonal(stats, np.zeros(shape), np.ones(shape))


@jitable
def _predict(model: Diagonal, action: int, row: FeatureRow) -> tuple[float, float]:
    mean = variance = 0.0
    for i, j in enumerate(row.columns):
        mean += model.weights[action, j] * row.values[i]
        variance += model.variances[action, j] * row.values[i] ** 2
    return mean, variance
