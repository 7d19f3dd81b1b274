"""What the UCB methods share: an upper confidence bound on reward, and when to doubt it."""

from typing import NamedTuple, Protocol

import numpy as np

from askless.learn.routing.change import ChangeDetector, detects_change, new_change_detector
from askless.learn.routing.policy import FeatureRow, Feedback, Floats, Ints, jitable, method
from askless.learn.routing.rewards import RewardSizes, new_reward_sizes, ordinary_size

OPTIMISM = 0.5
_SIZE, _LOGARITHM = range(2)
_MOST = 2.0  # A reward counts for at most so many times the ordinary size.
_MISLED = 10.0  # If that size falls so many times, wild rewards had passed for ordinary ones.
_DOUBT = 0.2  # the share of its first uncertainty that an action regains when it changes
_TRUSTED = 10.0  # and how many of its rewards still count
_RETRIES = 0.03  # random picks, for each whole reward that is missed
_MEMORY = 500  # rounds


class RewardStats(NamedTuple):
    costs: Floats
    forget: bool
    heard: Floats
    """For each action, 1 more than the number of its rewards that still count."""
    overall: Floats
    """An ordinary reward's size, which scales the bound, and the log of the sum of `heard`."""
    shortfall: Floats
    """One number: how far recent picks fell short of a full reward at the least cost, up to 1."""
    clipped: Ints
    """For each action, how many of its rewards were too large to count in full."""
    sizes: RewardSizes
    detector: ChangeDetector


class Regression(Protocol):
    """A model of each action's reward."""

    @property
    def stats(self) -> RewardStats: ...

    @property
    def weights(self) -> Floats: ...

    def fit(self, action: int, row: FeatureRow, reward: float) -> float:
        """Add a row. Returns the error of its prediction, shrunk where that was unsure."""

    def doubt(self, action: int, share: float) -> None:
        """Move the action's uncertainty this share of the way back to where it began."""


@method
def fit(model: Regression, action: int, row: FeatureRow, reward: float) -> float:
    return model.fit(action, row, reward)


@method
def doubt(model: Regression, action: int, share: float) -> None:
    model.doubt(action, share)


def new_reward_stats(costs: Floats, forget: bool) -> RewardStats:
    actions = len(costs)
    return RewardStats(
        costs,
        forget,
        heard=np.ones(actions),
        overall=np.zeros(2),
        shortfall=np.zeros(1),
        clipped=np.zeros(actions, np.int64),
        sizes=new_reward_sizes(),
        detector=new_change_detector(actions),
    )


@jitable
def upper_bound(stats: RewardStats, action: int, mean: float, variance: float) -> float:
    # UCB1's term keeps growing for a neglected action, so early bad luck cannot shut it out.
    width = np.sqrt(variance + stats.overall[_LOGARITHM] / stats.heard[action])
    bound: float = mean + OPTIMISM * _scale(stats, action) * width
    return bound - float(stats.costs[action])


@jitable
def random_share(stats: RewardStats, heard: float) -> float:
    """A better action can gain no more than the shortfall, so the search is in proportion to it."""
    return max(1 / (1 + heard), _RETRIES * float(stats.shortfall[0]) * stats.forget)


@jitable
def learn_reward(model: Regression, row: FeatureRow, feedback: Feedback) -> None:
    stats, action = model.stats, feedback.action
    size = ordinary_size(stats.sizes, feedback.reward)
    if size * _MISLED < stats.overall[_SIZE]:
        _start_again(model)
    stats.overall[_SIZE] = size
    most = _MOST * _scale(stats, action)
    reward = min(max(feedback.reward, -most), most)
    stats.clipped[action] += reward != feedback.reward
    stats.heard[action] += 1
    error, unit = fit(model, action, row, reward), size or 1.0
    missed = 1 - (reward - stats.costs[action] + stats.costs.min()) / unit
    stats.shortfall[0] += (min(max(missed, 0.0), 1.0) - stats.shortfall[0]) / _MEMORY
    if stats.forget and detects_change(stats.detector, feedback, error / unit):
        # The weights stay as the best guess, so a false alarm costs little.
        doubt(model, action, _DOUBT)
        stats.heard[action] = min(stats.heard[action], _TRUSTED)
    stats.overall[_LOGARITHM] = np.log(stats.heard.sum())


@jitable
def _scale(stats: RewardStats, action: int) -> float:
    """How much the action might earn. One that costs more than others earn may still repay it."""
    return max(float(stats.overall[_SIZE]) or 1.0, float(stats.costs[action]))


@jitable
def _start_again(model: Regression) -> None:
    for action in range(len(model.weights)):
        model.weights[action, :] = 0.0
        model.stats.heard[action] = 1.0
        doubt(model, action, 1.0)
