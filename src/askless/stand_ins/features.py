"""Turns an item's feature values into hashed tokens, numbers and vectors.

Nothing here has state, so it can run in any thread, and gives the same result in every process.
"""

import math
import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Set
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BITS = 18
SLOTS = 1 << BITS

Slots = NDArray[np.intp]
Values = NDArray[np.float32]

_MAX_CHARACTERS = 4000
_MAX_VALUES = 1024
_SHORTEST_VECTOR = 17  # a shorter one is so many numbers, each with a scale of its own
_FEW_VALUES = 3
_AS_THEY_ARE = (str, bool, np.bool_, type(None))
_NUMBERS = (float, int, Real, Decimal)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Chinese characters
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_CATEGORY = re.compile(r"[\w.+/-]{1,32}", re.ASCII)
_NUMERAL = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d\d?)?", re.ASCII)  # 007 is a code
_MULTIPLIER = 0x9E3779B97F4A7C15
_RUNS = np.array([[(1 << 8 * length) - 1] for length in (3, 4, 5)], np.uint64)
_32, _SHIFT = np.uint64(32), np.uint64(64 - BITS)


class Features(NamedTuple):
    """Numbers and vectors are keyed by a hash of their names."""

    texts: list[Slots]
    categories: list[int]
    numbers: dict[int, float]
    vectors: dict[int, Values]


def extract(values: Mapping[str, object]) -> Features:
    """Read text, numbers, categories, vectors and missing values, and mappings of them.

    >>> features = extract({"title": "猫の話", "pages": 12, "price": None})
    >>> len(features.texts), len(features.categories), list(features.numbers.values())
    (1, 1, [12.0])
    >>> list(extract({"price": "-1.5", "code": "007"}).numbers.values())
    [-1.5]
    """
    features = Features([], [], {}, {})
    flat = list(islice(_flatten_mapping("", values), _MAX_VALUES + 1))
    if len(flat) > _MAX_VALUES:
        raise ValueError(f"There are over {_MAX_VALUES:,} features. Give numbers as a vector.")
    for name, value in flat:
        key = _hash(name)
        if isinstance(value, np.ndarray):
            features.vectors[key] = value
        elif isinstance(value, float) and math.isfinite(value):
            features.numbers[key] = value
        elif not isinstance(value, str):
            features.categories.append(slot(name, value))
        elif len(flat) > _FEW_VALUES and _CATEGORY.fullmatch(value):
            # In a wide table, the n-grams of each short label would take more time than they help.
            features.categories.append(slot(name, value.casefold()))
        else:
            features.texts.append(_text_slots(value, key))
    return features


def slot(name: object, value: object) -> int:
    return _hash(f"{name}={value}") % SLOTS


def _flatten(name: str, value: Any) -> Iterator[tuple[str, object]]:
    """Each value as text, a float, a vector, a flag or None, under a path of names."""
    if isinstance(value, str) and _NUMERAL.fullmatch(value):  # As a CSV gives its numbers.
        yield name, float(value)
    elif isinstance(value, _AS_THEY_ARE):
        yield name, value
    elif isinstance(value, _NUMBERS):
        yield name, None if math.isnan(value) else float(value)
    elif isinstance(value, Mapping):
        yield from _flatten_mapping(name, value)
    elif type(value).__name__ in ("NAType", "NaTType", "Unknown"):  # pandas' nulls, and ours
        yield name, None
    elif isinstance(value, Enum):
        yield name, value.name
    elif isinstance(value, timedelta):
        yield name, value.total_seconds()
    elif isinstance(value, date):
        yield name, value.timestamp() if isinstance(value, datetime) else float(value.toordinal())
    elif isinstance(value, list | tuple | Set) or hasattr(value, "__array__"):
        yield from _flatten_sequence(name, value)
    else:
        raise TypeError(
            f'The feature "{name[1:]}" is a {type(value).__name__}. '
            "Give text, a number, a vector, or a mapping of them."
        )


def _flatten_mapping(name: str, values: Mapping[Any, Any]) -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        yield from _flatten(f"{name}/{key}", value)


def _flatten_sequence(name: str, value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, Set):
        value = sorted(value, key=str)
    if not isinstance(value, list | tuple) or all(isinstance(each, Real) for each in value[:2]):
        array = np.asarray(value).ravel()
        if array.dtype.kind in "biuf" and len(array) >= _SHORTEST_VECTOR:
            yield (
                f"{name}[{len(array)}]",
                np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0),
            )
            return
        value = array.tolist()
    if all(isinstance(each, str) for each in value):  # Tags have no fixed positions.
        yield name, " ".join(value)
    else:
        yield from _flatten_mapping(name, dict(enumerate(value)))


def _text_slots(text: str, key: int) -> Slots:
    """The distinct slots of a text's words, word pairs, and runs of three to five characters."""
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).casefold()
    spaced = " ".join(_WORD.findall(text)).encode(errors="surrogatepass")
    words = np.array([key, *map(zlib.crc32, spaced.split())], np.uint64)
    # With one byte for each character, a run of them is a masked 8-byte window.
    low_bytes = f" {text}        ".encode("utf-16-le", "surrogatepass")[::2]
    windows = np.ndarray(len(text), "<u8", low_bytes, strides=(1,))
    hashes = np.concatenate([words, words[:-1] << _32 | words[1:], (windows & _RUNS).ravel()])
    slots: Slots = (hashes * np.uint64(_MULTIPLIER + 2 * key) >> _SHIFT).view(np.intp)
    slots.sort()
    is_new = np.ones(len(slots), bool)
    np.not_equal(slots[1:], slots[:-1], out=is_new[1:])
    return slots[is_new]


def _hash(text: str) -> int:
    """Python's own `hash` differs between processes."""
    return zlib.crc32(text.encode(errors="surrogatepass"))
