"""The multiclass Perceptron, and the Banditron, which estimates its update from one reward."""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import UNKNOWN, FeatureRow, Feedback, Floats, Ints, jitable


class Perceptron(NamedTuple):
    """Is told the right action. In the unit ball, with margin μ, it errs at most 2/μ² times."""

    weights: Floats

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        return _highest(self.weights, row)

    def exploration(self, heard: float) -> float:
        return 0.0

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        guess = _guess(self.weights, row, feedback)
        if guess != feedback.label:
            _add(self.weights, feedback.label, row, 1.0)
            _add(self.weights, guess, row, -1.0)


class Banditron(NamedTuple):
    """Kakade, Shalev-Shwartz and Tewari (2008). Its mean update is the Perceptron's."""

    weights: Floats

    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        return _highest(self.weights, row)

    def exploration(self, heard: float) -> float:
        return min(0.5, float(np.cbrt(1 / (1 + heard))))

    def update(self, row: FeatureRow, feedback: Feedback) -> None:
        _add(self.weights, _guess(self.weights, row, feedback), row, -1.0)
        if feedback.reward:
            _add(self.weights, feedback.action, row, feedback.reward / feedback.probability)


@jitable
def _guess(weights: Floats, row: FeatureRow, feedback: Feedback) -> int:
    """Late feedback corrects the present favourite, so that no mistake is corrected twice."""
    return _highest(weights, row) if feedback.favourite == UNKNOWN else feedback.favourite


@jitable
def _highest(weights: Floats, row: FeatureRow) -> int:
    best, highest = 0, -np.inf
    dense = len(row.values) == weights.shape[1]
    for action in range(len(weights)):
        score = 0.0
        if dense:
            for j in range(len(row.values)):
                score += weights[action, j] * row.values[j]
        else:
            for i in range(len(row.values)):
                score += weights[action, row.columns[i]] * row.values[i]
        if score > highest:
            best, highest = action, score
    return best


@jitable
def _add(weights: Floats, action: int, row: FeatureRow, times: float) -> None:
    if len(row.values) == weights.shape[1]:
        for j in range(len(row.values)):
            weights[action, j] += times * row.values[j]
    else:
        for i in range(len(row.values)):
            weights[action, row.columns[i]] += times * row.values[i]
