"""What the UCB methods maximise: the reward that an action may well earn, less its cost."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Floats, jitable

OPTIMISM = 0.5
_LARGEST, _LOGARITHM = range(2)


class Stakes(NamedTuple):
    costs: Floats
    heard: Floats
    """For each action, 1 more than the number of its rewards."""
    overall: Floats
    """The largest reward in size, which frees optimism from any unit, and ln of all `heard`."""


def new_stakes(costs: Floats) -> Stakes:
    return Stakes(costs, np.ones(len(costs)), np.zeros(2))


@jitable
def note(stakes: Stakes, action: int, reward: float) -> None:
    stakes.heard[action] += 1
    stakes.overall[_LARGEST] = max(stakes.overall[_LARGEST], abs(reward))
    stakes.overall[_LOGARITHM] = np.log(stakes.heard.sum())


@jitable
def promise(stakes: Stakes, action: int, mean: float, variance: float) -> float:
    # UCB1's term keeps growing for a neglected action, so early bad luck cannot shut it out.
    doubt = np.sqrt(variance + stakes.overall[_LOGARITHM] / stakes.heard[action])
    bound: float = mean + OPTIMISM * (stakes.overall[_LARGEST] or 1.0) * doubt
    return bound - float(stakes.costs[action])
