"""One question's model on a whole table: a linear SVM, fitted afresh to all that is bought."""

import math
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Flags
from askless.stand_ins.calibration import Calibration
from askless.stand_ins.encoding import Encoded
from askless.stand_ins.features import Values
from askless.stand_ins.hashing import SLOTS, Slots
from askless.stand_ins.model import Linear
from askless.stats.sample import Floats

_FULL_FIT = 1500  # labels. A question that needs more is a noisy one, and gets a smaller C
_PRIOR_SIGHTINGS = 3.0
_LEAST_RATIO = 3.0  # added to each slot's log odds ratio, which is unreliable on doubtful rows
_AMOUNT_SCALE = 3.0  # for a lone number. The many of an embedding would overfit at that
_MEAN_SCORE = 5.0
_SAMPLE = 1000


class Corpus(NamedTuple):
    """What the rows show without their labels."""

    promise: Floats
    """Of each slot. Rare ones tell more than common ones, and words more than runs of letters."""
    sample: Encoded

    @classmethod
    def of(cls, rows: Encoded, words: Slots) -> "Corpus":
        """From rows in a random order, and how often each slot was a word or a pair."""
        size, sightings = len(rows.numbers), np.zeros(SLOTS)
        np.add.at(sightings, rows.matrix.indices, 1)  # bincount would copy them all
        rarity, wordiness = 1 + np.log((size + 1) / (sightings + 1)), words / (sightings + 1e-9)
        return cls(
            np.sqrt(rarity) * (1 + np.minimum(wordiness, 1)),
            rows.part(np.arange(min(size, _SAMPLE))),
        )


def fit_weights(rows: Encoded, targets: Flags, corpus: Corpus) -> tuple[Slots, Values]:
    """The slots that are used, and their weights for each column of `targets`.

    The SVM sees each slot scaled up by its promise and, for a lone column, by how unevenly it
    falls on the labels. The weights are for the rows as they are.
    """
    from scipy.sparse import csr_array
    from sklearn.svm import LinearSVC

    matrix, (size, columns) = rows.matrix, targets.shape
    falses, trues = rows.sightings(targets[:, 0])
    used = np.flatnonzero(falses + trues)
    places = np.zeros(SLOTS, np.int32)
    places[used] = np.arange(len(used))
    indices, scales, is_amount = (
        places[matrix.indices],
        corpus.promise[used],
        np.isin(used, rows.amounts),
    )
    if columns == 1 and 0 < (rate := targets.mean()) < 1:
        ratios = (trues[used] / rate + _PRIOR_SIGHTINGS) / (
            falses[used] / (1 - rate) + _PRIOR_SIGHTINGS
        )
        scales *= np.sqrt(np.abs(np.log(ratios)) + _LEAST_RATIO)
    squares = np.bincount(indices, np.square(matrix.data), len(used)) / size
    scales /= np.sqrt(squares @ (scales**2 * ~is_amount))
    scales[is_amount] = _AMOUNT_SCALE / max(len(rows.amounts), 1) ** 0.25
    scales[0] = 1 / np.sqrt(squares[0])  # The intercept, which every row has.
    scaled = csr_array((matrix.data * scales[indices], indices, matrix.indptr), (size, len(used)))
    svm = LinearSVC(
        C=min(1.0, _FULL_FIT * math.sqrt(columns) / size),
        dual=True,
        tol=0.05 if columns == 1 else 0.2,
        class_weight="balanced" if columns == 1 else None,
        fit_intercept=False,
        max_iter=100_000,
        random_state=0,
    )
    weights = np.zeros((len(used), columns), np.float32)
    for column, labels in enumerate(targets.T):
        if labels.all() or not labels.any():
            weights[0, column] = scales[0] * (2 * labels[0] - 1) * (columns > 1)
        else:
            weights[:, column] = svm.fit(scaled, labels).coef_[0] * scales
    return used, weights


class TableModel:
    """Starts from an earlier model, which counts for as many labels as it learned from."""

    def __init__(self, earlier: Linear) -> None:
        self._earlier = self._first = earlier
        self._training: tuple[Encoded, Flags] | None = None
        self._weights = earlier.weights
        self._calibration = Calibration(earlier.examples)

    @property
    def noise(self) -> float:
        return self._calibration.noise

    def chances(self, rows: Encoded) -> Floats:
        return self._calibration.chances(rows.matrix @ self._weights, rows.numbers)

    def test(self, rows: Encoded, labels: Flags) -> None:
        """Calibrate on rows that it has not learned from yet."""
        if self._weights.any():
            self._calibration.add(rows.matrix @ self._weights, rows.numbers, labels)

    def fit(self, rows: Encoded, labels: Flags, corpus: Corpus) -> None:
        earlier = self._earlier
        share = len(labels) / (len(labels) + sum(earlier.labels))
        weights, (used, fitted) = (
            np.zeros(SLOTS, np.float32),
            fit_weights(rows, labels[:, None], corpus),
        )
        weights[used] = fitted[:, 0]
        # Margins shrink and grow from fit to fit, which would spoil a calibration across fits.
        weights *= _MEAN_SCORE / float(np.abs(corpus.sample.matrix @ weights).mean() + 1e-12)
        self._weights = share * weights + (1 - share) * earlier.weights
        self._training = rows, labels

    def forget_earlier(self) -> None:
        """Its labels are at hand, and would count twice. What it knew of its own errors stays."""
        self._earlier = Linear.empty()

    def linear(self) -> Linear:
        if self._training is None:
            return self._first
        earlier, (rows, labels) = self._earlier, self._training
        true = float(labels.sum())
        counts = earlier.labels[False] + len(labels) - true, earlier.labels[True] + true
        sightings = earlier.sightings + rows.sightings(labels)
        return Linear(counts, self._weights, sightings, self._calibration.examples)
