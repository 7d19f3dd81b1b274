"""A router's file: JSON, with its arrays as little-endian bytes.

Version 2 compresses the arrays, and adds tallies, the scales of named numbers, and the arrays that
follow change.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError
from askless.learn.routing.methods import Model, Settings, automatic, start, start_on_items
from askless.learn.routing.policy import Floats
from askless.learn.routing.tally import Count, Tally
from askless.stand_ins.saved import SavedScales

VERSION: Literal[2] = 2
_SINCE_VERSION_2 = {"shortfall", "clipped", "largest", "nonzero", "evidence", "changes"}
_BY_ACTION = {"heard", "clipped", "evidence", "changes", "weights", "variances", "covariances"}


class SavedModel(msgspec.Struct):
    width: Annotated[int, msgspec.Meta(ge=1)]
    dense: bool
    arrays: dict[str, bytes]
    checksum: int
    method: Literal["kernel", "diagonal"] | None = None
    """What "auto" chose, which it might not choose again for more actions."""
    scales: SavedScales | None = None
    """Only for text and mappings."""


class SavedRouter(msgspec.Struct, tag_field="format", tag="askless-router"):
    version: Literal[1, 2]
    actions: list[str]
    settings: Settings
    heard: Count
    tosses: Count
    model: SavedModel | None
    tallies: dict[str, Tally] = {}


def pack(model: Model, settings: Settings) -> SavedModel:
    arrays = {
        name: zlib.compress(array.astype(array.dtype.newbyteorder("<")).tobytes())
        for name, array in _learned(model.learner)
    }
    chosen: Any = model.method if settings.method == "auto" else None
    scales = None if model.encoder is None else model.encoder.save()
    return SavedModel(model.width, model.dense, arrays, _checksum(arrays), chosen, scales)


def unpack(
    saved: SavedRouter, settings: Settings, costs: Floats, numbers: list[int], path: Path
) -> Model | None:
    """Start afresh and fill in, so that every array has the shape that compiled code expects.

    `numbers` says where each saved action now stands. Any other action stays as it starts.
    """
    if (packed := saved.model) is None:
        return None
    if settings.method == "auto":
        chosen = packed.method or automatic(len(numbers), packed.width, packed.dense)
        settings = replace(settings, method=chosen)
    if packed.scales is None:
        model = start(settings, costs, packed.width, packed.dense, np.random.default_rng(0))
    else:
        model = start_on_items(settings, costs)
    arrays = dict(_learned(model.learner))
    expected = arrays.keys() - (_SINCE_VERSION_2 if saved.version == 1 else set())
    try:
        if packed.arrays.keys() != expected or packed.checksum != _checksum(packed.arrays):
            raise ValueError
        if model.encoder and packed.scales:
            model.encoder.absorb(packed.scales)
        for name, data in packed.arrays.items():
            array, rows = arrays[name], numbers if name in _BY_ACTION else slice(None)
            if saved.version > 1:  # The limit keeps a small file from filling the memory.
                data = zlib.decompressobj().decompress(data, array.nbytes + 1)
            values = np.frombuffer(data, array.dtype.newbyteorder("<"))
            array[rows] = values.reshape(array[rows].shape)
    except (ValueError, zlib.error):
        raise InputError(
            f"The weights in {path} are damaged. Restore it, or name another file."
        ) from None
    if saved.version == 1 and "overall" in arrays and (largest := arrays["overall"][0]):
        # It kept only the largest reward, and learned from all of them as ordinary ones.
        arrays["largest"][:], arrays["nonzero"][:] = largest, saved.heard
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
