"""The size of a large but ordinary reward, which a few wild ones cannot move."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Floats, Ints, jitable

_KEPT = 32
_WILD = 2  # rewards that may be wild from the start
_RARE = 1_000  # and one more for each so many


class RewardSizes(NamedTuple):
    largest: Floats
    """The largest absolute rewards, falling."""
    nonzero: Ints
    """One number: how many rewards were not zero. Zeros say nothing about the unit."""


def new_reward_sizes() -> RewardSizes:
    return RewardSizes(np.zeros(_KEPT), np.zeros(1, np.int64))


@jitable
def ordinary_size(sizes: RewardSizes, reward: float) -> float:
    """Include a reward, and give the largest size that is left once the rarest are set aside."""
    size = abs(reward)
    sizes.nonzero[0] += size > 0
    if size > sizes.largest[-1]:
        for i in range(_KEPT):
            sizes.largest[i], size = max(sizes.largest[i], size), min(sizes.largest[i], size)
    count = sizes.nonzero[0]
    return float(sizes.largest[max(0, min(count // 2, _WILD + count // _RARE, _KEPT - 1))])
