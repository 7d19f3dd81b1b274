"""Linear UCB (Li, Chu, Langford and Schapire, 2010): a ridge regression for each action."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Feedback, Floats, dot, jitable
from askless.learn.routing.ucb import RewardStats, record_reward, upper_bound


class Ridge(NamedTuple):
    """Picks the highest upper bound on reward less cost. Rows must be dense."""

    stats: RewardStats
    weights: Floats
    covariances: Floats
    """For each action, the lower triangle of (XᵀX + I)⁻¹, row after row. A row may leave out
    the last features, since theirs is the end of the triangle."""

    def favourite(self, row: FeatureRow) -> int:
        return best_action(self, row.values)

    def exploration(self, heard: float) -> float:
        return 1 / (1 + heard)

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        regress(self, feedback.action, row.values, feedback.reward)


def new_ridge(stats: RewardStats, width: int) -> Ridge:
    actions, identity = len(stats.costs), np.eye(width)[np.tril_indices(width)]
    return Ridge(stats, np.zeros((actions, width)), np.tile(identity, (actions, 1)))


@jitable
def best_action(ridge: Ridge, x: Floats) -> int:
    # With the products of x laid out like the triangles, each variance is one long inner product.
    products, start = np.empty(len(x) * (len(x) + 1) // 2), 0
    for i in range(len(x)):
        line = products[start:]
        for j in range(i):
            line[j] = 2 * x[i] * x[j]
        line[i] = x[i] * x[i]
        start += i + 1
    best, highest = 0, -np.inf
    for action in range(len(ridge.weights)):
        variance = max(dot(ridge.covariances[action], products), 0.0)
        bound = upper_bound(ridge.stats, action, dot(ridge.weights[action], x), variance)
        if bound > highest:
            best, highest = action, bound
    return best


@jitable
def regress(ridge: Ridge, action: int, x: Floats, reward: float) -> None:
    """Add a row to one action's regression, by Sherman and Morrison's formula."""
    record_reward(ridge.stats, action, reward)
    weights, covariance = ridge.weights[action], ridge.covariances[action]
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
