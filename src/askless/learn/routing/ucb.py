"""What the UCB methods maximise: an upper confidence bound on reward, minus cost."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Floats, jitable

OPTIMISM = 0.5
_LARGEST, _LOGARITHM = range(2)


class RewardStats(NamedTuple):
    costs: Floats
    heard: Floats
    """For each action, 1 more than the number of its rewards."""
    overall: Floats
    """The largest absolute reward, which scales the bound, and the log of the sum of `heard`."""


def new_reward_stats(costs: Floats) -> RewardStats:
    return RewardStats(costs, np.ones(len(costs)), np.zeros(2))


@jitable
def record_reward(stats: RewardStats, action: int, reward: float) -> None:
    stats.heard[action] += 1
    stats.overall[_LARGEST] = max(stats.overall[_LARGEST], abs(reward))
    stats.overall[_LOGARITHM] = np.log(stats.heard.sum())


@jitable
def upper_bound(stats: RewardStats, action: int, mean: float, variance: float) -> float:
    # UCB1's term keeps growing for a neglected action, so early bad luck cannot shut it out.
    width = np.sqrt(variance + stats.overall[_LOGARITHM] / stats.heard[action])
    bound: float = mean + OPTIMISM * (stats.overall[_LARGEST] or 1.0) * width
    return bound - float(stats.costs[action])
