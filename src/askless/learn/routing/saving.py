"""A router's file: JSON, with its arrays as little-endian bytes."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError
from askless.learn.routing.methods import Model, Settings, start
from askless.learn.routing.policy import Floats

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class SavedModel(msgspec.Struct):
    width: Annotated[int, msgspec.Meta(ge=1)]
    dense: bool
    arrays: dict[str, bytes]
    checksum: int


class SavedRouter(msgspec.Struct, tag_field="format", tag="askless-router"):
    version: Literal[1]
    actions: list[str]
    settings: Settings
    heard: _Count
    tosses: _Count
    model: SavedModel | None


def pack(model: Model) -> SavedModel:
    arrays = {
        name: array.astype(array.dtype.newbyteorder("<")).tobytes()
        for name, array in _learned(model.learner)
    }
    return SavedModel(model.width, model.dense, arrays, _checksum(arrays))


def unpack(saved: SavedModel, settings: Settings, costs: Floats, path: Path) -> Model:
    """Start afresh and fill in, so that every array has the shape that compiled code expects."""
    model = start(settings, costs, saved.width, saved.dense, np.random.default_rng(0))
    arrays = dict(_learned(model.learner))
    sizes = {name: len(data) for name, data in saved.arrays.items()}
    fits = sizes == {name: array.nbytes for name, array in arrays.items()}
    if not fits or saved.checksum != _checksum(saved.arrays):
        raise InputError(f"The weights in {path} are damaged. Restore it, or name another file.")
    for name, array in arrays.items():
        array.ravel()[:] = np.frombuffer(saved.arrays[name], array.dtype.newbyteorder("<"))
    return model


def _learned(parts: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Every array in nested named tuples, but for the costs, which the user may change."""
    for name, part in zip(parts._fields, parts, strict=True):
        if isinstance(part, tuple):
            yield from _learned(part)
        elif isinstance(part, np.ndarray) and name != "costs":
            yield name, part


def _checksum(arrays: dict[str, bytes]) -> int:
    return zlib.crc32(b"".join(arrays[name] for name in sorted(arrays)))
