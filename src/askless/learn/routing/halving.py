"""Bandit Halving over a grid of linear classifiers: few mistakes, for exponential time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError
from askless.learn.routing.policy import FeatureRow, Feedback, Floats, Ints, dot, jitable

MAX_HYPOTHESES = 10_000_000
_USUAL_HYPOTHESES = 2_000_000
_SURVIVORS, _STRIKES, _PATIENCE = range(3)


class Halving(NamedTuple):
    """Picks the action that most surviving classifiers vote for, and drops them if it fails.

    A mistake deletes at least 1/k of them, so a perfect hypothesis in H allows at most k·ln|H|.
    Without one, the last survivors are spared. Once they have erred as often as a fresh start
    could, all of H returns, and the next survivors get twice the patience.
    """

    actions: int
    projection: Floats
    grid: Floats
    """Every vector of weights that one action may have."""
    hypotheses: NDArray[np.uint32]
    """The survivors come first. In base len(grid), each has a digit for each action."""
    counts: Ints

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        scores, votes = _scores(self, row), np.zeros(self.actions, np.int64)
        for hypothesis in self.hypotheses[: self.counts[_SURVIVORS]]:
            votes[_vote(hypothesis, scores, self.actions)] += 1
        return int(votes.argmax())

    def exploration(self, heard: float) -> float:
        return 0.0

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        if feedback.reward:
            return
        scores, counts, kept = _scores(self, row), self.counts, 0
        for hypothesis in self.hypotheses[: counts[_SURVIVORS]]:
            if _vote(hypothesis, scores, self.actions) != feedback.action:
                self.hypotheses[kept] = hypothesis
                kept += 1
        if kept:
            counts[_SURVIVORS] = kept
        elif counts[_STRIKES] < counts[_PATIENCE]:
            counts[_STRIKES] += 1
        else:
            for number in range(len(self.hypotheses)):
                self.hypotheses[number] = number
            counts[_SURVIVORS], counts[_STRIKES] = len(self.hypotheses), 0
            counts[_PATIENCE] *= 2


def new_halving(
    actions: int, width: int, dimensions: int | None, levels: int | None, rng: np.random.Generator
) -> Halving:
    """A size that is not given is the largest that stays quick, with dimensions before levels."""
    if dimensions is None:
        dimensions = max(1, int(math.log(_USUAL_HYPOTHESES, levels or 3) / actions))
    dimensions = min(dimensions, width)
    if levels is None:
        levels = min(max(2, int(_USUAL_HYPOTHESES ** (1 / (actions * dimensions)))), 15)
    if actions * dimensions * math.log10(levels) > math.log10(MAX_HYPOTHESES):
        raise InputError(
            f"Halving would need {levels}^({actions}×{dimensions}) hypotheses, which is "
            f"levels^(actions×dimensions), and holds at most {MAX_HYPOTHESES:,}. "
            'Lower one of those, or use method="auto".'
        )
    size = levels ** (actions * dimensions)
    steps = np.indices([levels] * dimensions).reshape(dimensions, -1).T
    return Halving(
        actions,
        projection=np.eye(width) if dimensions == width else rng.normal(size=(dimensions, width)),
        grid=np.ascontiguousarray(2.0 * steps - (levels - 1)),
        hypotheses=np.arange(size, dtype=np.uint32),
        counts=np.array([size, 0, math.ceil(actions * math.log(size))]),
    )


@jitable
def _scores(halving: Halving, row: FeatureRow) -> Floats:
    """The projected row's inner product with each vector of the grid."""
    projected, scores = np.zeros(len(halving.projection)), np.zeros(len(halving.grid))
    for axis in range(len(projected)):
        for i, j in enumerate(row.columns):
            projected[axis] += halving.projection[axis, j] * row.values[i]
    for vector in range(len(scores)):
        scores[vector] = dot(halving.grid[vector], projected)
    return scores


@jitable
def _vote(hypothesis: np.uint32, scores: Floats, actions: int) -> int:
    best, highest, base = 0, -np.inf, np.uint32(len(scores))
    for action in range(actions):
        score, hypothesis = scores[hypothesis % base], np.uint32(hypothesis // base)
        if score > highest:
            best, highest = action, score
    return best
