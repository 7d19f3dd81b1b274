"""The methods by name: which options each takes, and how each starts on its first row."""

from dataclasses import dataclass

import numpy as np

from askless.learn.routing.diagonal import new_diagonal
from askless.learn.routing.halving import new_halving
from askless.learn.routing.perceptrons import Banditron, Perceptron
from askless.learn.routing.policy import Floats, Policy
from askless.learn.routing.ridge import new_ridge
from askless.learn.routing.rounds import Learner
from askless.learn.routing.scaling import AS_GIVEN, DENSE, SPARSE, new_scaler

METHODS = ("auto", "linear", "diagonal", "banditron", "halving", "perceptron")


@dataclass(frozen=True)
class Settings:
    method: str
    costs: Floats
    exploration: float | None
    standardize: bool
    dimensions: int | None
    levels: int | None


def start(
    settings: Settings, width: int, dense: bool, rng: np.random.Generator
) -> tuple[Learner, bool]:
    method, actions, size = settings.method, len(settings.costs), width + settings.standardize
    policy: Policy
    if method in ("auto", "linear"):
        policy, dense = new_ridge(settings.costs, size), True
    elif method == "diagonal":
        policy = new_diagonal(settings.costs, size)
    elif method == "halving":
        policy = new_halving(actions, size, settings.dimensions, settings.levels, rng)
    else:
        policy = (Banditron if method == "banditron" else Perceptron)(np.zeros((actions, size)))
    kind = (DENSE if dense else SPARSE) if settings.standardize else AS_GIVEN
    share = -1.0 if settings.exploration is None else settings.exploration
    return Learner(new_scaler(kind, width), policy, actions, share), dense
