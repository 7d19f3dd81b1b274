"""Puts features on one scale, as the sparse row that a model reads.

A number is replaced by its rank among those seen so far, so units and outliers do not matter.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.stand_ins.features import Features, Values
from askless.stand_ins.hashing import SLOTS, Slots, slot, text_slots
from askless.stand_ins.saved import SavedScales, damaged, pack, unpack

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


def joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate, with no copy where there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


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
        return EncodedItem(np.concatenate(slots), joined(values), sum(sizes), numbers)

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

    def _standardised(self, key: int, vector: Values) -> Values:
        seen, moments = self._moments.get(key) or (0, np.zeros((2, len(vector)), np.float32))
        seen = min(seen + 1, _VECTOR_MEMORY)
        mean, variance = moments
        deviation = np.clip(vector, -1e15, 1e15) - mean
        mean += deviation / seen
        variance += (deviation * deviation * (1 - 1 / seen) - variance) / seen
        if key in self._moments or len(self._moments) < _MAX_VECTORS:
            self._moments[key] = seen, moments
        scores = np.clip(deviation / (np.sqrt(variance) + 1e-20), -4, 4) * (seen > 1)
        scaled: Values = scores * np.float32(_VECTOR_LENGTH / math.sqrt(len(vector)))
        return scaled
