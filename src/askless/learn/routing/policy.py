"""What a method of routing provides, and how compiled loops call it.

A policy is a named tuple of arrays, so Numba can take it and a file can hold it.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from askless.learn.compiling import Function

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

UNKNOWN = -1
"""In place of an action's number."""

# Sums may be reordered and divisions go unchecked, which lets the loops use vector instructions.
_OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "forceinline": True}


class FeatureRow(NamedTuple):
    """An item's features, by column. A dense row lists every column, in order."""

    columns: Ints
    values: Floats


class Feedback(NamedTuple):
    """What came of a pick. Actions go by number."""

    action: int
    probability: float
    reward: float
    label: int
    """The right action. Only the Perceptron may look."""
    favourite: int
    """The policy's favourite, or `UNKNOWN` if it may have learned since the pick."""


class BanditPolicy(Protocol):
    def favourite(self, row: FeatureRow, allowed: Ints) -> int:
        """The action to pick, unless the round is spent exploring.

        Only the UCB methods are ever allowed fewer than all the actions.
        """

    def exploration(self, heard: float) -> float:
        """The share of picks to draw at random, after `heard` rewards for each action."""

    def update(self, row: FeatureRow, feedback: Feedback) -> None: ...


def jitable(function: Function) -> Function:
    """Let compiled code call a function."""
    jitted: Function = register_jitable(**_OPTIONS)(function)
    return jitted


def method(function: Function) -> Function:
    """Numba sees no methods on a named tuple, so this function compiles to the one of its name."""

    def find(policy: Any, *_: Any) -> Any:
        return getattr(policy.instance_class, function.__name__)

    overload(function, jit_options=_OPTIONS, strict=False)(find)
    return function


@method
def favourite(policy: BanditPolicy, row: FeatureRow, allowed: Ints) -> int:
    return policy.favourite(row, allowed)


@method
def exploration(policy: BanditPolicy, heard: float) -> float:
    return policy.exploration(heard)


@method
def update(policy: BanditPolicy, row: FeatureRow, feedback: Feedback) -> None:
    policy.update(row, feedback)


@jitable
def dot(left: Floats, right: Floats) -> float:
    """The inner product over the length of `right`. On short rows it beats a call to BLAS."""
    total = 0.0
    for i in range(len(right)):
        total += left[i] * right[i]
    return total
