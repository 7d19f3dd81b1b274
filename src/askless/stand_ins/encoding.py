"""Puts features on one scale, as the sparse row that a model reads.

A number is replaced by its rank among those seen so far, so units and outliers do not matter.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, compress, islice
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.stand_ins.features import Features, Values
from askless.stand_ins.hashing import SLOTS, Slots, slot, text_slots
from askless.stand_ins.saved import SavedScales, damaged, pack, unpack
from askless.stats.sample import Floats

LEADING_NUMBERS = 4
"""How many numbers, such as a proxy's score, also go straight to calibration."""

_SAMPLE = 256  # values kept for each number
_MAX_NUMBERS = 256
_MAX_VECTORS = 16
_BINS = (4, 16)
_VECTOR_MEMORY = 2000
_VECTOR_LENGTH = 1.5


class EncodedItem(NamedTuple):
    slots: Slots
    values: Values
    tokens: int
    """How many of the first slots are simply present, as a word is. The rest are amounts."""
    numbers: list[float]
    """The log odds of the leading numbers' ranks."""


class Encoded(NamedTuple):
    """Many items, each as a row of the same slots and values."""

    matrix: Any
    """A sparse array of SciPy's."""
    numbers: Values
    amounts: Slots
    """The slots that hold an amount."""

    @classmethod
    def stacked(cls, parts: Sequence["Encoded"]) -> "Encoded":
        from scipy.sparse import vstack

        matrices, numbers, amounts = zip(*parts, strict=True)
        return cls(vstack(matrices, "csr"), np.vstack(numbers), np.unique(np.concatenate(amounts)))

    def part(self, rows: NDArray[Any]) -> "Encoded":
        return Encoded(self.matrix[rows], self.numbers[rows], self.amounts)

    def sightings(self, labels: NDArray[np.bool_]) -> Values:
        """How often each slot comes with a false label, and with a true one."""
        offsets = (labels * np.int32(SLOTS)).repeat(np.diff(self.matrix.indptr))
        counts = np.bincount(self.matrix.indices + offsets, minlength=2 * SLOTS)
        return counts.reshape(2, SLOTS).astype(np.float32)


class Encoder:
    """Learns each number's and each vector's scale from the items that it encodes."""

    def __init__(self) -> None:
        self._samples: dict[int, list[float]] = {}
        self._moments: dict[int, tuple[float, Values]] = {}
        self._items = 0

    def encode(self, features: Features, outcomes: Iterable[int] = ()) -> EncodedItem:
        """`outcomes` are the slots of what cheaper checks have shown."""
        self._items += 1
        ranks = {key: self._rank(key, value) for key, value in features.numbers.items()}
        flags = [0, *features.categories, *outcomes]  # Slot 0 is the intercept.
        for key, rank in ranks.items():
            flags.append(slot(key, features.numbers[key]))
            flags += [(key * bins + int(rank * bins)) % SLOTS for bins in _BINS]

        slots = [np.array(flags), *(text_slots(key, [text])[0] for key, text in features.texts)]
        sizes = list(map(len, slots))
        lengths = [0.5 / math.sqrt(len(flags))]
        lengths += [1 / math.sqrt(size * len(features.texts)) for size in sizes[1:]]
        values = [np.array(lengths, np.float32).repeat(sizes)]
        if ranks:
            slots.append(np.array([key % SLOTS for key in ranks]))
            amounts = np.array([*ranks.values()], np.float32) - 0.5
            values.append(amounts * np.float32(2 / math.sqrt(len(ranks))))
        for key, vector in features.vectors.items():
            slots.append(np.arange(key, key + len(vector)) % SLOTS)
            values.append(self._standardised(key, vector))

        numbers = [0.0] * LEADING_NUMBERS
        for at, key in enumerate(islice(self._samples, LEADING_NUMBERS)):
            rank = ranks.get(key, 0.5)
            numbers[at] = math.log(rank / (1 - rank))
        return EncodedItem(np.concatenate(slots), np.concatenate(values), sum(sizes), numbers)

    def encode_all(self, items: Sequence[Features], words: Slots | None = None) -> Encoded:
        """As `encode` would. But the first items fix each scale, so that all rows have the same."""
        size, numbers = len(items), np.zeros((len(items), LEADING_NUMBERS), np.float32)
        flags = [[0, *item.categories] for item in items]
        parts, amounts = [], [np.empty(0, int)]
        scores = []
        for key, rows, values in _columns([item.numbers for item in items]):
            ranks = self._ranks(key, values)
            binned = [
                ((key * bins + (ranks * bins).astype(int)) % SLOTS).tolist() for bins in _BINS
            ]
            for row, value, *bins in zip(rows, values, *binned, strict=True):
                flags[row] += slot(key, value), *bins
            counts = np.array([len(items[row].numbers) for row in rows])
            scores.append(
                (rows, np.full(len(rows), key % SLOTS), (2 * ranks - 1) / np.sqrt(counts))
            )
            if key in (leading := [*islice(self._samples, LEADING_NUMBERS)]):
                numbers[rows, leading.index(key)] = np.log(ranks / (1 - ranks))
        if scores:
            places, slots, ranks = map(np.concatenate, zip(*scores, strict=True))
            order = places.argsort(kind="stable")
            parts.append(
                _sparse(size, *np.unique(places, return_counts=True), slots[order], ranks[order])
            )
            amounts.append(np.unique(slots))
        for key, rows, vectors in _columns([item.vectors for item in items]):
            scaled = self._all_standardised(key, np.array(vectors))
            amounts.append(slots := np.arange(key, key + scaled.shape[1]) % SLOTS)
            parts.append(_sparse(size, rows, len(slots), np.tile(slots, len(rows)), scaled.ravel()))
        counts = np.array([*map(len, flags)])
        weights = (0.5 / np.sqrt(counts)).repeat(counts)
        parts.append(_sparse(size, range(size), counts, np.array([*chain(*flags)]), weights))
        shares = np.array([len(item.texts) for item in items])
        for key, rows, texts in _columns([item.texts for item in items]):
            slots, counts = text_slots(key, texts, words)
            weights = (1 / np.sqrt(counts * shares[rows], dtype=np.float32)).repeat(counts)
            parts.append(_sparse(size, rows, counts, slots, weights))
        return Encoded(reduce(add, parts), numbers, np.concatenate(amounts))

    def save(self) -> SavedScales:
        return SavedScales(
            {key: sample.copy() for key, sample in self._samples.items()},
            {key: (seen, pack(moments)) for key, (seen, moments) in self._moments.items()},
        )

    def absorb(self, saved: SavedScales) -> None:
        """Take the scales that it lacks. Copies see like items, so theirs need no averaging."""
        for key, quantiles in saved.quantiles.items():
            self._samples.setdefault(key, sorted(quantiles))
        for key, (seen, data) in saved.moments.items():
            moments = unpack(data, 2).reshape(2, len(data) // 8)
            if (moments[1] < 0).any():
                raise damaged()
            self._moments.setdefault(key, (seen, moments))

    def _rank(self, key: int, value: float) -> float:
        if key not in self._samples and len(self._samples) >= _MAX_NUMBERS:
            return 0.5
        sample = self._samples.setdefault(key, [])
        if len(sample) < _SAMPLE:
            insort(sample, value)
        elif self._items % 16 == 0:  # Follow drift slowly, so that ranks keep their meaning.
            del sample[self._items // 16 * 97 % _SAMPLE]
            insort(sample, value)
        below = (bisect_left(sample, value) + bisect_right(sample, value)) / 2
        return (below + 0.5) / (len(sample) + 1)

    def _ranks(self, key: int, values: list[float]) -> Floats:
        if key not in self._samples and len(self._samples) < _MAX_NUMBERS:
            self._samples[key] = sorted(values[:_SAMPLE])
        sample = self._samples.get(key, [])
        below = np.searchsorted(sample, values) + np.searchsorted(sample, values, "right")
        return (below / 2 + 0.5) / (len(sample) + 1)

    def _all_standardised(self, key: int, vectors: Values) -> Values:
        vectors = np.clip(vectors, -1e15, 1e15)
        fresh = float(len(vectors)), np.array([vectors.mean(axis=0), vectors.var(axis=0)])
        has_room = len(self._moments) < _MAX_VECTORS
        _, (mean, variance) = (self._moments.setdefault if has_room else self._moments.get)(
            key, fresh
        )
        return _scaled(vectors - mean, variance)

    def _standardised(self, key: int, vector: Values) -> Values:
        seen, moments = self._moments.get(key) or (0, np.zeros((2, len(vector)), np.float32))
        seen = min(seen + 1, _VECTOR_MEMORY)
        mean, variance = moments
        deviation = np.clip(vector, -1e15, 1e15) - mean
        mean += deviation / seen
        variance += (deviation * deviation * (1 - 1 / seen) - variance) / seen
        if key in self._moments or len(self._moments) < _MAX_VECTORS:
            self._moments[key] = seen, moments
        return _scaled(deviation * (seen > 1), variance)


def _scaled(deviations: Values, variance: Values) -> Values:
    scores = np.clip(deviations / (np.sqrt(variance) + 1e-20), -4, 4)
    return np.asarray(scores * (_VECTOR_LENGTH / math.sqrt(len(variance))), np.float32)


def _columns(
    rows: Sequence[dict[int, Any] | Sequence[tuple[int, Any]]],
) -> Iterator[tuple[int, list[int], list[Any]]]:
    """Each key, with the rows that have it and their values."""
    columns: dict[int, tuple[list[int], list[Any]]] = {}
    for row, pairs in compress(enumerate(rows), rows):
        for key, value in pairs.items() if isinstance(pairs, dict) else pairs:
            places, values = columns.get(key) or columns.setdefault(key, ([], []))
            places.append(row)
            values.append(value)
    return ((key, *column) for key, column in columns.items())


def _sparse(size: int, rows: Any, counts: Any, slots: Slots, values: Any) -> Any:
    """A matrix from the slots and values of some rows in turn, and how many each has."""
    from scipy.sparse import csr_array

    starts = np.zeros(size + 1, np.int32)
    starts[1:][rows] = counts
    entries = (
        np.asarray(values, np.float32),
        np.asarray(slots, np.int32),
        starts.cumsum(dtype=np.int32),
    )
    matrix = csr_array(entries, (size, SLOTS))
    matrix.sum_duplicates()
    return matrix
