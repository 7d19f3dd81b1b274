"""A stand-in as a state file holds it: plain numbers, with arrays as little-endian bytes."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from askless.errors import InputError

Amount = Annotated[float, Meta(ge=0, le=1e30)]


class SavedScales(Struct):
    quantiles: dict[int, list[float]]
    """For each number, by the hash of its name."""
    moments: dict[int, tuple[Amount, bytes]]
    """For each vector, how many were seen, and their means and variances."""


class SavedModel(Struct):
    labels: tuple[Amount, Amount]
    """How many false and true outcomes it has learned from."""
    used: bytes
    """A bit for each slot."""
    table: bytes
    """A row for each slot that is used."""
    calibration: bytes


class SavedClassifier(Struct):
    labels: list[str]
    """Each as the cache writes a value."""
    learned: Amount
    used: bytes
    largest: bytes
    weights: bytes
    """Compressed, a byte for each used slot and label: the signed root of weight ÷ the largest."""
    calibration: bytes
    are_near: bool = False


class SavedStandIn(Struct, omit_defaults=True):
    scales: SavedScales
    models: dict[str, SavedModel]
    classifiers: dict[str, SavedClassifier] = {}

    @property
    def labels(self) -> float:
        counts = [sum(model.labels) for model in self.models.values()]
        return max([0, *counts, *(each.learned for each in self.classifiers.values())])


def pack(array: NDArray[np.floating]) -> bytes:
    return array.astype("<f4").tobytes()


def unpack(data: bytes, columns: int, rows: int | None = None) -> NDArray[np.float32]:
    whole = len(data) % (4 * columns) == 0 and rows in (None, len(data) // (4 * columns))
    if not whole or not np.isfinite(array := np.frombuffer(data, "<f4")).all():
        raise damaged()
    return array.astype(np.float32).reshape(-1, columns)


def damaged() -> InputError:
    return InputError('The saved stand-in is damaged. Restore the file, or delete its "stand_in".')
