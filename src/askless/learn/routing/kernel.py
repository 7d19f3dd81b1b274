"""Linear UCB over the features and Nyström's approximation to an RBF kernel on them.

Landmarks are taken from the stream, so nothing needs fitting beforehand. Each new one adds a
feature that is orthogonal to the earlier ones, which leaves what was learned about those intact.
"""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import FeatureRow, Feedback, Floats, Ints, dot, jitable
from askless.learn.routing.ridge import Ridge, best_action, new_ridge
from askless.learn.routing.ucb import RewardStats, learn_reward, random_share

LANDMARKS = 150
_NOVELTY = 0.3
"""A row becomes a landmark if the others leave this share of its kernel unexplained."""
_GAMMA = 1.5
"""Of the kernel, times the number of features."""


class Kernel(NamedTuple):
    ridge: Ridge
    landmarks: Floats
    factor: Floats
    """Cholesky's, of the kernel among the landmarks."""
    taken: Ints
    """One number: how many landmarks there are so far."""

    @property
    def stats(self) -> RewardStats:
        return self.ridge.stats

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        return best_action(self.ridge, _lift(self, row.values)[:-1], allowed)

    def exploration(self, heard: float) -> float:
        return random_share(self.ridge.stats, heard)

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        features, taken = _lift(self, row.values), self.taken[0]
        if taken < len(self.landmarks) and features[-1] ** 2 > _NOVELTY:
            for j in range(len(row.values)):
                self.landmarks[taken, j] = row.values[j]
            for i in range(taken + 1):
                self.factor[taken, i] = features[len(row.values) + i]
            self.taken[0] += 1
        else:
            features = features[:-1]
        learn_reward(self.ridge, FeatureRow(row.columns, features), feedback)


def new_kernel(stats: RewardStats, width: int) -> Kernel:
    return Kernel(
        new_ridge(stats, width + LANDMARKS),
        landmarks=np.zeros((LANDMARKS, width)),
        factor=np.zeros((LANDMARKS, LANDMARKS)),
        taken=np.zeros(1, np.int64),
    )


@jitable
def _lift(kernel: Kernel, x: Floats) -> Floats:
    """The row, its coordinate for each landmark, and last its distance from their span."""
    width, landmarks = len(x), kernel.landmarks[: kernel.taken[0]]
    features = np.empty(width + len(landmarks) + 1)
    for j in range(width):  # The row, its intercept and its kernel features each get size 1.
        features[j] = x[j] / np.sqrt(width)
    features[width - 1] = x[width - 1]
    coordinates, unexplained = features[width:], 1.0
    for i in range(len(landmarks)):
        distance = 0.0
        for j in range(width):
            distance += (x[j] - landmarks[i, j]) ** 2
        similarity = np.exp(-_GAMMA * distance / width)
        coordinates[i] = (similarity - dot(kernel.factor[i], coordinates[:i])) / kernel.factor[i, i]
        unexplained -= coordinates[i] ** 2
    features[-1] = np.sqrt(max(unexplained, 0.0))
    return features
