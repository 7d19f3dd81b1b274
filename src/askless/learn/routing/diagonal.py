"""Linear UCB with a diagonal covariance, whose time goes with a row's nonzero features."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Feedback, Floats, Ints, jitable
from askless.learn.routing.ucb import RewardStats, learn_reward, random_share, upper_bound


class Diagonal(NamedTuple):
    stats: RewardStats
    weights: Floats
    variances: Floats

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        best, highest = allowed[0], -np.inf
        for action in allowed:
            mean, variance = _predict(self, action, row)
            bound = upper_bound(self.stats, action, mean, variance)
            if bound > highest:
                best, highest = action, bound
        return int(best)

    def exploration(self, heard: float) -> float:
        return random_share(self.stats, heard)

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        learn_reward(self, row, feedback)

    def fit(self, action: int, row: FeatureRow, reward: float) -> float:
        weights, variances = self.weights[action], self.variances[action]
        mean, variance = _predict(self, action, row)
        step = (reward - mean) / (1 + variance)
        for i, j in enumerate(row.columns):
            weights[j] += step * variances[j] * row.values[i]
            variances[j] /= 1 + variances[j] * row.values[i] ** 2
        return step

    def doubt(self, action: int, share: float) -> None:
        variances = self.variances[action]
        for j in range(len(variances)):
            variances[j] += share * (1 - variances[j])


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
