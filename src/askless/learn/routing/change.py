"""Notice that an action's rewards no longer fit what was learned about it.

Each test bets that the errors of prediction lean one way, and starts again whenever it is behind,
as Page's CUSUM does. While predictions are right on average, its winnings reach e**h about once in
e**h starts, however the rewards are distributed.
"""

from typing import NamedTuple

import numpy as np

from askless.learn.routing.policy import Feedback, Floats, Ints, jitable

_FALL, _RISE, _RISE_ELSEWHERE = range(3)
_TOLERANCE = 0.03  # of an ordinary reward's size, since no model is quite right
_STAKE, _BOLD_STAKE = 0.5, 0.9
_THRESHOLD, _LEAST_THRESHOLD = 10.0, 4.0


class ChangeDetector(NamedTuple):
    evidence: Floats
    """For each action, the log of each test's winnings."""
    changes: Ints
    """For each action, how many were noticed."""


def new_change_detector(actions: int) -> ChangeDetector:
    return ChangeDetector(np.zeros((actions, 3)), np.zeros(actions, np.int64))


@jitable
def detects_change(detector: ChangeDetector, feedback: Feedback, error: float) -> bool:
    """`error` is the reward less its prediction, as a share of an ordinary reward's size."""
    evidence = detector.evidence[feedback.action]
    changed = _bet(evidence, _FALL, -error, _STAKE) > _THRESHOLD
    changed |= _bet(evidence, _RISE, error, _STAKE) > _THRESHOLD
    if feedback.probability < 0.5:
        # Only random picks show a gain on items where the action is not the favourite. They are
        # few, so they have a test of their own, which can ask less for as few false alarms.
        threshold = max(_THRESHOLD + np.log(feedback.probability), _LEAST_THRESHOLD)
        changed |= _bet(evidence, _RISE_ELSEWHERE, error, _BOLD_STAKE) > threshold
    if changed:
        evidence[:] = 0.0
        detector.changes[feedback.action] += 1
    return changed


@jitable
def _bet(evidence: Floats, test: int, error: float, stake: float) -> float:
    gain = min(max(error - _TOLERANCE, -1.0), 1.0)
    evidence[test] = max(evidence[test] + np.log(1 + stake * gain), 0.0)
    return float(evidence[test])
