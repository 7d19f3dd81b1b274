"""The compiled rounds. One row or a whole table, they take the same steps.

Nothing checks the types of their arguments, so arrays must be contiguous, and as annotated.
"""

import zlib
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from askless.learn.compiling import Function, compiled_for
from askless.learn.routing.policy import (
    UNKNOWN,
    BanditPolicy,
    FeatureRow,
    Feedback,
    Floats,
    Ints,
    exploration,
    favourite,
    jitable,
    update,
)
from askless.learn.routing.scaling import LARGEST, Scaler, is_watching, observe, scale

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


class Learner(NamedTuple):
    scaler: Scaler
    policy: BanditPolicy
    exploration: float
    """The share of picks to draw at random. Below 0, the policy sets it."""


def _entry(kernel: Function) -> Function:
    """Compile once for each policy. Finding the types on every call is slower than a round."""
    # Numba's cache goes by name, and would miss a change to a function in another file.
    kernel.__qualname__ += f"_{_SOURCES:x}"
    versions: dict[type, Function] = {}

    def call(*arguments: Any) -> Any:
        if (kind := type(arguments[0].policy)) not in versions:
            versions[kind] = compiled_for(kernel, arguments)
        return versions[kind](*arguments)

    return cast(Function, call)


@_entry
def choose(
    learner: Learner, columns: Ints, values: Floats, allowed: Ints, heard: int, coin: float
) -> tuple[int, float]:
    """The action and its probability. The action is `UNKNOWN` if the row cannot be used."""
    if not _usable(values):
        return UNKNOWN, 0.0
    row = FeatureRow(columns, values)
    if is_watching(learner.scaler, heard, coin):
        observe(learner.scaler, row)
    row = scale(learner.scaler, row, _buffer(len(values)))
    return _pick(learner, row, allowed, heard, coin)[:2]


@_entry
def learn(
    learner: Learner,
    columns: Ints,
    values: Floats,
    feedback: tuple[int, float, float, int],
    new: bool,
) -> bool:
    """Whether the row could be used. A `new` one has not been through `choose`."""
    if not _usable(values):
        return False
    if new:
        observe(learner.scaler, FeatureRow(columns, values))
    row = scale(learner.scaler, FeatureRow(columns, values), _buffer(len(values)))
    update(learner.policy, row, Feedback(*feedback, UNKNOWN))
    return True


@_entry
def replay(
    learner: Learner,
    starts: Ints,
    columns: Ints,
    values: Floats,
    labels: Ints,
    rewards: Floats,
    allowed: Ints,
    heard: int,
    coins: Floats,
) -> Ints:
    """Choose and learn on each row. With no `rewards`, the label's action earns 1 and others 0.

    Rows are compressed as in SciPy, except that dense ones share one row's `columns`.
    """
    picks, buffer = np.empty(len(coins), np.int64), _buffer(len(columns))
    shared = len(columns) < len(values)
    for i in range(len(coins)):
        start, stop = starts[i], starts[i + 1]
        row = FeatureRow(columns if shared else columns[start:stop], values[start:stop])
        if is_watching(learner.scaler, heard + i, coins[i]):
            observe(learner.scaler, row)
        row = scale(learner.scaler, row, buffer)
        action, probability, best = _pick(learner, row, allowed, heard + i, coins[i])
        reward = rewards[i, action] if rewards.size else 1.0 * (action == labels[i])
        update(learner.policy, row, Feedback(action, probability, reward, labels[i], best))
        picks[i] = action
    return picks


@jitable
def _pick(
    learner: Learner, row: FeatureRow, allowed: Ints, heard: int, coin: float
) -> tuple[int, float, int]:
    """The action, its probability and the favourite."""
    actions, share = len(allowed), learner.exploration
    if share < 0:
        share = exploration(learner.policy, heard / actions)
    best = favourite(learner.policy, row, allowed)
    # Given that the coin is below the share, it is uniform there, and can name the action too.
    action = allowed[min(int(coin / share * actions), actions - 1)] if coin < share else best
    return action, share / actions + (1 - share) * (action == best), best


@jitable
def _usable(values: Floats) -> bool:
    usable = True
    for value in values:
        usable &= abs(value) <= LARGEST
    return usable


@jitable
def _buffer(size: int) -> FeatureRow:
    return FeatureRow(np.empty(size + 1, np.int64), np.empty(size + 1))
