"""Linear UCB (Li, Chu, Langford and Schapire, 2010): a ridge regression for each action."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Feedback, Floats, Ints, dot, jitable
from askless.learn.routing.ucb import RewardStats, learn_reward, random_share, upper_bound


class Ridge(NamedTuple):
    """Picks the highest upper bound on reward less cost. Rows must be dense."""

    stats: RewardStats
    weights: Floats
    covariances: Floats
    """For each action, the lower triangle of (XᵀX + I)⁻¹, row after row. A row may leave out
    the last features, since theirs is the end of the triangle."""

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        return best_action(self, row.values, allowed)

    def exploration(self, heard: float) -> float:
        return random_share(self.stats, heard)

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        learn_reward(self, row, feedback)

    def fit(self, action: int, row: FeatureRow, reward: float) -> float:
        """By Sherman and Morrison's formula."""
        x = row.values
        weights, covariance = self.weights[action], self.covariances[action]
        gain, start = np.empty(len(x)), 0
        for i in range(len(x)):
            line = covariance[start:]
            total = line[i] * x[i]
            for j in range(i):
                total += line[j] * x[j]
                gain[j] += line[j] * x[i]
            gain[i] = total
            start += i + 1
        shrink = 1 / (1 + max(dot(gain, x), 0.0))
        error, start = reward - dot(weights, x), 0
        for i in range(len(x)):
            line, step = covariance[start:], shrink * gain[i]
            weights[i] += step * error
            for j in range(i + 1):
                line[j] -= step * gain[j]
            start += i + 1
        return error * shrink

    def doubt(self, action: int, share: float) -> None:
        covariance, start = self.covariances[action], 0
        for i in range(self.weights.shape[1]):
            for j in range(i + 1):
                covariance[start + j] += share * ((i == j) - covariance[start + j])
            start += i + 1


def new_ridge(stats: RewardStats, width: int) -> Ridge:
    actions, identity = len(stats.costs), np.eye(width)[np.tril_indices(width)]
    return Ridge(stats, np.zeros((actions, width)), np.tile(identity, (actions, 1)))


@jitable
def best_action(ridge: Ridge, x: Floats, allowed: Ints) -> int:
    # With the products of x laid out like the triangles, each variance is one long inner product.
    products, start = np.empty(len(x) * (len(x) + 1) // 2), 0
    for i in range(len(x)):
        line = products[start:]
        for j in range(i):
            line[j] = 2 * x[i] * x[j]
        line[i] = x[i] * x[i]
        start += i + 1
    best, highest = allowed[0], -np.inf
    for action in allowed:
        variance = max(dot(ridge.covariances[action], products), 0.0)
        bound = upper_bound(ridge.stats, action, dot(ridge.weights[action], x), variance)
        if bound > highest:
            best, highest = action, bound
    return int(best)
