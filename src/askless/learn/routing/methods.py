"""The methods by name: which options each takes, and how each starts on its first row."""

from dataclasses import dataclass, replace

import numpy as np

from askless.errors import InputError
from askless.learn.routing.diagonal import new_diagonal
from askless.learn.routing.halving import new_halving
from askless.learn.routing.kernel import LANDMARKS, new_kernel
from askless.learn.routing.perceptrons import Banditron, Perceptron
from askless.learn.routing.policy import BanditPolicy, Floats
from askless.learn.routing.ridge import new_ridge
from askless.learn.routing.rounds import Learner
from askless.learn.routing.scaling import AS_GIVEN, DENSE, SPARSE, new_scaler
from askless.learn.routing.ucb import new_reward_stats
from askless.options import one_of, whole, within
from askless.stand_ins.encoding import Encoder
from askless.stand_ins.hashing import SLOTS

UCB = ("auto", "kernel", "linear", "diagonal")
"""The methods that estimate rewards, and so can weigh them against costs."""
METHODS = (*UCB, "banditron", "halving", "perceptron")
MAX_WEIGHTS = 100_000_000
_QUICK_WEIGHTS = 1_000_000  # about half a millisecond a round
_NARROW = 100


@dataclass
class Settings:
    method: str
    exploration: float | None
    standardize: bool
    dimensions: int | None
    levels: int | None
    forget: bool = True

    def __post_init__(self) -> None:
        one_of(self.method, "method", METHODS)
        if self.exploration is not None:
            self.exploration = within(self.exploration, "exploration")
        for name, least in ("dimensions", 1), ("levels", 2):
            if (value := getattr(self, name)) is not None:
                setattr(self, name, whole(value, name, least))
                if self.method != "halving":
                    raise InputError(f'Only method="halving" takes {name}. Drop it.')
        if self.method in ("auto", "kernel") and not self.standardize:
            raise InputError(
                f'method="{self.method}" always standardizes. Drop standardize=False, '
                'or use method="linear".'
            )


@dataclass(frozen=True)
class Model:
    """A learner, and the rows that it was started for."""

    method: str
    width: int
    dense: bool
    learner: Learner
    encoder: Encoder | None = None
    """Only for text and mappings."""


def automatic(actions: int, width: int, dense: bool) -> str:
    """The method that "auto" stands for."""
    quick = _weights("kernel", actions, width + 1) <= _QUICK_WEIGHTS
    return "kernel" if quick and (dense or width <= _NARROW) else "diagonal"


def start(
    settings: Settings, costs: Floats, width: int, dense: bool, rng: np.random.Generator
) -> Model:
    method, actions, size = settings.method, len(costs), width + settings.standardize
    if method == "auto":
        method = automatic(actions, width, dense)
    if (weights := _weights(method, actions, size)) > MAX_WEIGHTS:
        other = 'Use method="diagonal"' if method in ("kernel", "linear") else "Hash them to fewer"
        raise InputError(
            f'With {actions:,} actions and {width:,} features, method="{method}" would keep '
            f"{weights:,} weights, and the limit is {MAX_WEIGHTS:,}. {other}."
        )
    stats = new_reward_stats(costs, settings.forget)
    policy: BanditPolicy
    match method:
        case "kernel":
            policy, dense = new_kernel(stats, size), True
        case "linear":
            policy, dense = new_ridge(stats, size), True
        case "diagonal":
            policy = new_diagonal(stats, size)
        case "halving":
            policy = new_halving(actions, size, settings.dimensions, settings.levels, rng)
        case _:
            policy = (Banditron if method == "banditron" else Perceptron)(np.zeros((actions, size)))
    kind = (DENSE if dense else SPARSE) if settings.standardize else AS_GIVEN
    share = -1.0 if settings.exploration is None else settings.exploration
    return Model(method, width, dense, Learner(new_scaler(kind, width), policy, share))


def start_on_items(settings: Settings, costs: Floats) -> Model:
    """A model for text and mappings, whose features are hashed, and scaled by the encoder."""
    if settings.method not in ("auto", "diagonal"):
        raise InputError(
            f'method="{settings.method}" takes only rows of numbers. '
            'For text and mappings, use method="auto".'
        )
    settings = replace(settings, method="diagonal", standardize=False)
    model = start(settings, costs, SLOTS, False, np.random.default_rng(0))
    return replace(model, encoder=Encoder())


def _weights(method: str, actions: int, size: int) -> int:
    size += LANDMARKS * (method == "kernel")
    return actions * (size * (size + 1) // 2 if method in ("kernel", "linear") else size)
