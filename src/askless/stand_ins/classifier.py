"""Chooses among any number of labels, each with a linear score."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.stand_ins.calibration import Calibration
from askless.stand_ins.encoding import Encoded
from askless.stand_ins.features import Values
from askless.stand_ins.hashing import SLOTS, Slots
from askless.stand_ins.saved import SavedClassifier, damaged, pack, unpack
from askless.stand_ins.table_model import Corpus, fit_weights
from askless.stats.sample import Floats
from askless.store import values

_MOST_LABELS = 300  # The rarest of any more are never predicted.
_MOST_NUMBERS = 16
_TO_LOG_ODDS = 2.5
_SAVED_EXAMPLES = 1024


class Choices(NamedTuple):
    best: Integers
    """For each row, the place of its label."""
    scores: Values
    leads: Floats
    """By how much the best is ahead, and its own score. The more telling comes first."""


@dataclass(frozen=True)
class Classifier:
    """`are_near` says that its labels are numbers, each scored for being near enough."""

    labels: list[Any] = field(default_factory=list)
    used: Slots = field(default_factory=lambda: np.empty(0, int))
    weights: Values = field(default_factory=lambda: np.empty((0, 0), np.float32))
    learned: float = 0
    are_near: bool = False
    calibration: Calibration = field(default_factory=lambda: Calibration(np.empty((0, 3))))

    @classmethod
    def fitted(
        cls, rows: Encoded, labels: Sequence[Any], corpus: Corpus, tolerance: float | None
    ) -> "Classifier":
        counts = Counter(labels)
        if tolerance is None:
            chosen = [label for label, _ in counts.most_common(_MOST_LABELS)]
            places = {label: place for place, label in enumerate(chosen)}
            own = np.array([places.get(label, -1) for label in labels])
            targets = own[:, None] == np.arange(len(chosen))
        else:
            chosen = sorted(label for label in labels if label is not None)
            if len(counts) > _MOST_NUMBERS:
                ranks = np.linspace(0, len(chosen) - 1, _MOST_NUMBERS).astype(int)
                chosen = [chosen[rank] for rank in ranks]
            chosen = [*dict.fromkeys(chosen), *[None] * (None in counts)]
            own, centres = np.array(labels, float)[:, None], np.array(chosen, float)
            targets = np.isclose(own, centres, 0, tolerance + 1e-9, equal_nan=True)
        is_pair = len(chosen) == 2 and (targets[:, 0] != targets[:, 1]).all()
        used, weights = fit_weights(rows, targets[:, :1] if is_pair else targets, corpus)
        weights = np.hstack([weights, -weights]) if is_pair else weights
        return cls(chosen, used, weights, len(labels), tolerance is not None)

    def choose(self, rows: Encoded) -> Choices:
        from scipy.sparse import csr_array

        matrix, (places, weights) = rows.matrix, self._lookup
        entries = matrix.data, places.take(matrix.indices), matrix.indptr
        scores = csr_array(entries, (len(rows.numbers), len(weights))) @ weights
        second, first = np.sort(np.pad(scores, [(0, 0), (1, 0)], constant_values=-2))[:, -2:].T
        leads = _TO_LOG_ODDS * np.column_stack([first - second, first]).astype(float)
        return Choices(scores.argmax(axis=1), scores, leads[:, ::-1] if self.are_near else leads)

    @cached_property
    def _lookup(self) -> tuple[Slots, Values]:
        """Each slot's row of the weights, whose last is zeros for those that are not used."""
        places = np.full(SLOTS, len(self.used), np.int32)
        places[self.used] = np.arange(len(self.used))
        return places, np.pad(self.weights, [(0, 1), (0, 0)])

    def chances(self, choices: Choices) -> Floats:
        """That each choice is right."""
        return self.calibration.chances(choices.leads[:, 0], choices.leads[:, 1:])

    def calibrate(self, choices: Choices, are_right: Any) -> None:
        self.calibration.add(choices.leads[:, 0], choices.leads[:, 1:], are_right)

    def blended(self, other: "Classifier") -> "Classifier":
        """The mean of two, by how much each has learned. It keeps this one's calibration."""
        labels, used = (
            [*dict.fromkeys(self.labels + other.labels)],
            np.union1d(self.used, other.used),
        )
        weights, shares = np.zeros((len(used), len(labels)), np.float32), np.zeros(len(labels))
        for each in (self, other):
            columns = np.array([*map(labels.index, each.labels)])
            weights[np.ix_(used.searchsorted(each.used), columns)] += each.learned * each.weights
            shares[columns] += each.learned
        weights /= shares
        learned, are_near = self.learned + other.learned, other.are_near
        return replace(
            self, labels=labels, used=used, weights=weights, learned=learned, are_near=are_near
        )

    def save(self) -> SavedClassifier:
        largest = abs(self.weights).max(axis=0, initial=1e-20)
        roots = np.rint(127 * np.sign(self.weights) * np.sqrt(abs(self.weights) / largest))
        used = np.zeros(SLOTS, bool)
        used[self.used] = True
        return SavedClassifier(
            labels=[*map(values.dump, self.labels)],
            learned=self.learned,
            used=np.packbits(used).tobytes(),
            largest=pack(largest),
            weights=zlib.compress(roots.astype(np.int8).tobytes(), 1),
            calibration=pack(self.calibration.examples[-_SAVED_EXAMPLES:]),
            are_near=self.are_near,
        )

    @classmethod
    def load(cls, saved: SavedClassifier) -> "Classifier":
        used = np.flatnonzero(np.unpackbits(np.frombuffer(saved.used, np.uint8))[:SLOTS])
        shape = len(used), len(saved.labels)
        try:
            labels = [*map(values.load, saved.labels)]
            data = zlib.decompressobj().decompress(saved.weights, shape[0] * shape[1] + 1)
            roots = np.frombuffer(data, np.int8).reshape(shape) / np.float32(127)
        except (ValueError, LookupError, TypeError, zlib.error):
            raise damaged() from None
        weights = np.asarray(roots * abs(roots) * unpack(saved.largest, 1, shape[1]).T, np.float32)
        calibration = Calibration(unpack(saved.calibration, 3).astype(float))
        return cls(labels, used, weights, saved.learned, saved.are_near, calibration)
