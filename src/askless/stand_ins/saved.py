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


class SavedStandIn(Struct):
    scales: SavedScales
    models: dict[str, SavedModel]

    @property
    def labels(self) -> float:
        return max((sum(model.labels) for model in self.models.values()), default=0)


def pack(array: NDArray[np.floating]) -> bytes:
    return array.astype("<f4").tobytes()


def unpack(data: bytes, columns: int, rows: int | None = None) -> NDArray[np.float32]:
    whole = len(data) % (4 * columns) == 0 and rows in (None, len(data) // (4 * columns))
    if not whole or not np.isfinite(array := np.frombuffer(data, "<f4")).all():
        raise damaged()
    return array.astype(np.float32).reshape(-1, columns)


def damaged() -> InputError:
    return InputError('The saved stand-in is damaged. Restore the file, or delete its "stand_in".')
