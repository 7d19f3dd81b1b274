"""Choose the penalty, the kernel's width and the sigmoid's steepness on held-out rows."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.model_selection import StratifiedKFold

from askless.learn.halfspace.geometry import Floats, sigmoid
from askless.learn.halfspace.machines import Exact, Nystrom

Machine = Callable[[Floats, Floats, float | None], Exact | Nystrom]
_Positions = NDArray[np.intp]

_FOLDS = 3
_MAX_ROWS = 7_500
_ENOUGH_HELD_OUT = 2_400
_STEP = 3.0
_MAX_STEPS = 10
_MIN_GAIN = 2e-4
_MUCH_WORSE = 1.02


class Setting(NamedTuple):
    C: float
    gamma: float | None
    steepness: float = 0.5


class _Trial(NamedTuple):
    score: float
    setting: Setting


def tune(
    machine: Machine,
    rows: Floats,
    signs: Floats,
    start: Setting,
    free: Collection[str],
    rng: np.random.Generator,
) -> Setting:
    """Walk downhill from `start` in gamma, and at each gamma in C, as far as those are `free`.

    A walk has no edge for the best value to lie beyond, as a grid has. It follows the Brier score,
    which is less noisy than the error.
    """
    splits = _splits(signs, rng)
    if not splits:
        return start
    held_out = np.concatenate([signs[test] for _, test in splits])

    def at_gamma(setting: Setting) -> _Trial:
        machines = [machine(rows[train], signs[train], setting.gamma) for train, _ in splits]

        def at_penalty(setting: Setting) -> _Trial:
            fits = [each.solve(setting.C) for each in machines]
            margins = [fit.margins(rows[test]) for fit, (_, test) in zip(fits, splits, strict=True)]
            score, steepness = _calibrate(np.concatenate(margins), held_out)
            score += not all(fit.converged for fit in fits)
            return _Trial(score, setting._replace(steepness=steepness))

        return _walk(at_penalty, setting, _stiffer, patience=int("C" in free))

    def narrower(setting: Setting, factor: float) -> Setting:
        assert setting.gamma
        # Good settings lie along this diagonal: a narrower kernel needs a smaller C.
        return Setting(setting.C / factor if "C" in free else setting.C, setting.gamma * factor)

    return _walk(at_gamma, start, narrower, patience=2 * ("gamma" in free)).setting


def _stiffer(setting: Setting, factor: float) -> Setting:
    return setting._replace(C=setting.C * factor)


def _walk(
    attempt: Callable[[Setting], _Trial],
    start: Setting,
    move: Callable[[Setting, float], Setting],
    patience: int,
) -> _Trial:
    """Go one way and then the other, until `patience` steps gain nothing or one loses much."""
    first = best = attempt(start)
    for factor in (_STEP, 1 / _STEP):
        latest, idle = first, 0
        for _ in range(_MAX_STEPS):
            if idle == patience or (idle and latest.score > _MUCH_WORSE * best.score):
                break
            latest = attempt(move(latest.setting, factor))
            best, idle = (latest, 0) if latest.score < best.score - _MIN_GAIN else (best, idle + 1)
        if first.score > _MUCH_WORSE * best.score:
            break
    return best


def _splits(signs: Floats, rng: np.random.Generator) -> list[tuple[_Positions, _Positions]]:
    """Folds of a sample, and only as many as it takes. There are none if a class is too rare."""
    sample = rng.permutation(len(signs))[:_MAX_ROWS]
    if min((signs[sample] > 0).sum(), (signs[sample] < 0).sum()) < _FOLDS:
        return []
    folds = StratifiedKFold(_FOLDS).split(sample, signs[sample])
    needed = math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(sample))
    return [(sample[train], sample[test]) for train, test in folds][:needed]


def _calibrate(margins: Floats, signs: Floats) -> tuple[float, float]:
    """The least Brier score of a sigmoid of the margins, and its steepness."""
    smoothing = 1 / (len(signs) + 2)  # as in Platt scaling, or separable rows would give a step

    def score(logarithm: float) -> float:
        return float(np.mean((1 - smoothing - sigmoid(signs * margins, math.exp(logarithm))) ** 2))

    best = minimize_scalar(score, bounds=(-4, 3), options={"xatol": 0.01})
    return best.fun, math.exp(best.x)
