"""Predicts one check's outcome from an encoded item, and learns from each outcome that is bought.

Two learners share a table of hashed slots. Logistic regression weighs all of an item's features
together. Counts of each token's outcomes notice a telling word after a few sightings. Calibration
combines their scores with the recent errors, which is what follows a burst or a drift.
"""

import math
import random
from collections import deque
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.stand_ins.calibration import Calibrator, sigmoid
from askless.stand_ins.encoding import LEADING_NUMBERS, EncodedItem
from askless.stand_ins.hashing import SLOTS
from askless.stand_ins.saved import SavedModel, damaged, pack, unpack
from askless.stats.sample import Floats

_WEIGHT, _SQUARES, _FALSES, _TRUES = range(4)  # the table's columns
_SCORES = 8 + LEADING_NUMBERS
# NumPy takes a constant faster as an array of the table's type than as a Python number.
_constant = partial(np.array, dtype=np.float32)
_ZERO = _constant(0)
_STEP = _constant(2)
_DAMPING = _constant(0.3)
_MAX_SQUARES = _constant(400)  # keeps a common feature's step from dying out on a long stream
_PRIOR_SIGHTINGS = _constant(1.2)
_REPLAYS = 2  # earlier examples to go over again, for each new one
_REPLAY_MEMORY = 1_000_000  # slots, over all the items kept
_ERROR_MEMORIES = (8, 128)  # labels
_SAVED_ROWS = 1024
_NUMBERS = slice(6, 6 + LEADING_NUMBERS)  # among the scores
_SQUARES_FOR_A_SIGHTING = 1e-3


class Linear(NamedTuple):
    """The part of a saved model that a whole table uses and makes."""

    labels: tuple[float, float]
    weights: NDArray[np.float32]
    sightings: NDArray[np.float32]
    """How often each slot came with a false label, and with a true one."""
    examples: Floats
    """Scores made before their labels were seen, with the leading numbers and the label."""

    @classmethod
    def empty(cls) -> "Linear":
        weights, *sightings = np.zeros((3, SLOTS), np.float32)
        return cls((0, 0), weights, np.array(sightings), np.empty((0, LEADING_NUMBERS + 2)))

    @classmethod
    def load(cls, saved: SavedModel) -> "Linear":
        used, table, rows = _unpacked(saved)
        _, weights, sightings, _ = cls.empty()
        weights[used], sightings[:, used] = table[:, _WEIGHT], table[:, _FALSES:].T
        examples = np.column_stack([rows[:, 1], rows[:, _NUMBERS], rows[:, -2]]).astype(float)
        return cls(saved.labels, weights, sightings, examples)

    def save(self) -> SavedModel:
        squares = np.minimum(_SQUARES_FOR_A_SIGHTING * self.sightings.sum(axis=0), _MAX_SQUARES)
        used, examples = (squares > 0) | (self.weights != 0), self.examples[-_SAVED_ROWS:]
        rows = np.zeros((len(examples), _SCORES + 2))
        rows[:, 0] = rows[:, -1] = 1
        rows[:, 1], rows[:, 2] = examples[:, 0], np.maximum(examples[:, 0], 0)
        rows[:, _NUMBERS], rows[:, -2] = examples[:, 1:-1], examples[:, -1]
        table = np.column_stack([self.weights, squares, *self.sightings])[used]
        return SavedModel(self.labels, np.packbits(used).tobytes(), pack(table), pack(rows))


class CheckModel:
    def __init__(self) -> None:
        self.labels = [0.0, 0.0]
        """How many false and true outcomes it has learned from."""
        self._table = np.zeros((SLOTS, 4), np.float32)
        self._weights, self._squares, *self._counts = self._table.T
        self._calibrator = Calibrator(_SCORES)
        self._recent_errors = [0.0] * len(_ERROR_MEMORIES)
        self._examples: deque[tuple[EncodedItem, bool]] = deque()
        self._example_slots = 0
        self._random = random.Random(0)

    def scores(self, item: EncodedItem) -> Floats:
        """What `chances` and `learn` need to know."""
        rows = self._table.take(item.slots, axis=0)
        rate = (self.labels[True] + 1) / (sum(self.labels) + 2)
        terms = np.empty((4, len(rows)), np.float32)
        np.multiply(rows[:, _WEIGHT], item.values, terms[0])
        # Each token's log odds ratio, shrunk toward zero while it has seldom been seen.
        trues = rows[:, _TRUES] / rate + _PRIOR_SIGHTINGS
        ratios = np.log(trues / (rows[:, _FALSES] / (1 - rate) + _PRIOR_SIGHTINGS), terms[1])
        # Fourth powers pick out the few most telling tokens, for and against.
        powers = np.square(np.square(ratios), terms[3])
        np.multiply(powers, ratios > _ZERO, terms[2])
        return np.array(_summarise(item, *terms.sum(axis=1).tolist()) + self._recent_errors)

    def chances(self, scores: Floats) -> Floats:
        return self._calibrator.chances(scores)

    def learn(self, item: EncodedItem, scores: Floats, outcome: bool, weight: float) -> None:
        """`scores` were made before the outcome was seen, and it stands for `weight` items."""
        error = outcome - float(self.chances(scores))
        for at, memory in enumerate(_ERROR_MEMORIES):
            self._recent_errors[at] *= 1 - 1 / memory
            self._recent_errors[at] += error * 2 / math.sqrt(memory)
        self._calibrator.add(scores.tolist(), outcome, weight)
        self.labels[outcome] += 1
        self._counts[outcome][item.slots[: item.tokens]] += 1
        self._descend(item, outcome)
        self._remember(item, outcome)
        for _ in range(_REPLAYS):
            self._descend(*self._random.choice(self._examples))

    def save(self) -> SavedModel:
        """The examples kept for replay are left out, since they would reveal whole items."""
        used = (self._squares > 0) | (self._weights != 0)
        return SavedModel(
            labels=(self.labels[False], self.labels[True]),
            used=np.packbits(used).tobytes(),
            table=pack(self._table[used]),
            calibration=pack(self._calibrator.rows[-_SAVED_ROWS:]),
        )

    def absorb(self, saved: SavedModel, share: float) -> None:
        """Average with a copy, of whose labels a `share` are new and the rest are common."""
        used, table, rows = _unpacked(saved)
        new = share * sum(saved.labels)
        only_here = max(sum(self.labels) - (sum(saved.labels) - new), 0)
        theirs = new / (new + only_here) if new else 0.0
        self._weights *= 1 - theirs
        self._weights[used] += theirs * table[:, _WEIGHT]
        self._table[used, _SQUARES:] += share * table[:, _SQUARES:]
        self.labels = [
            own + share * other for own, other in zip(self.labels, saved.labels, strict=True)
        ]
        self._calibrator.refit(np.vstack([self._calibrator.rows, rows]), steps=12)

    def _descend(self, item: EncodedItem, outcome: bool) -> None:
        """One step of AdaGrad, in which a rare feature moves further than a common one."""
        weights = self._weights[item.slots]
        gradient = item.values * (outcome - sigmoid(float(weights @ item.values)))
        squares = np.minimum(self._squares[item.slots] + gradient * gradient, _MAX_SQUARES)
        self._squares[item.slots] = squares
        self._weights[item.slots] = weights + _STEP * gradient / np.sqrt(squares + _DAMPING)

    def _remember(self, item: EncodedItem, outcome: bool) -> None:
        self._examples.append((item, outcome))
        self._example_slots += len(item.slots) + 64
        while self._example_slots > _REPLAY_MEMORY and len(self._examples) > 1:
            self._example_slots -= len(self._examples.popleft()[0].slots) + 64


def _unpacked(
    saved: SavedModel,
) -> tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.float32]]:
    """The slots that are used, their rows of the table, and the calibrator's rows."""
    used = np.flatnonzero(np.unpackbits(np.frombuffer(saved.used, np.uint8)))
    table, rows = unpack(saved.table, 4, len(used)), unpack(saved.calibration, _SCORES + 2)
    is_negative = (table[:, _SQUARES:] < 0).any() or (rows[:, -1] < 0).any()
    if len(saved.used) * 8 != SLOTS or is_negative or not np.isin(rows[:, -2], (0, 1)).all():
        raise damaged()
    return used, table, rows


def _summarise(
    item: EncodedItem, linear: float, ratios: float, true: float, both: float
) -> list[float]:
    telling = [true**0.25 / 2, max(both - true, 0) ** 0.25 / 2]
    return [1.0, linear, max(linear, 0.0), ratios / item.tokens**0.75, *telling, *item.numbers]
