"""Turns an item's feature values into texts, categories, numbers and vectors.

Nothing here has state, so it can run in any thread, and gives the same result in every process.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice, repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.stand_ins.hashing import name_hash, slot

Values = NDArray[np.float32]

_MAX_CHARACTERS = 100_000
_EXCERPTS = 50
_MAX_VALUES = 1024
SHORTEST_VECTOR = 17  # a shorter one is so many numbers, each with a scale of its own
_NULLS = "NAType", "NaTType", "Unknown", "bytes"
"""pandas' and ours. An image also tells nothing, until it has an embedding."""
_FEW_VALUES = 3
_AS_THEY_ARE = (str, bool, np.bool_, type(None))
_NUMBERS = (float, int, Real, Decimal)
_CATEGORY = re.compile(r"[\w.+/-]{1,32}", re.ASCII)
_NUMERAL = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d\d?)?", re.ASCII)  # 007 is a code


class Features(NamedTuple):
    """Texts, numbers and vectors are keyed by a hash of their names."""

    texts: Sequence[tuple[int, str]]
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
    texts: list[tuple[int, str]] = []
    features = Features(texts, [], {}, {})
    flat = list(islice(_flatten_mapping("", values), _MAX_VALUES + 1))
    if len(flat) > _MAX_VALUES:
        raise ValueError(f"There are over {_MAX_VALUES:,} features. Give numbers as a vector.")
    for name, value in flat:
        key = name_hash(name)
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
            texts.append((key, _abridged(value)))
    return features


def extract_all(columns: Mapping[str, Sequence[object]]) -> list[Features]:
    """`extract` for each row of some columns. Plain texts, which are usual, need little of it."""
    if len(columns) <= _FEW_VALUES and all(map(_is_plain_text, columns.values())):
        keys = [name_hash(f"/{name}") for name in columns]
        rows: Any = zip(
            *(zip(repeat(key), each) for key, each in zip(keys, columns.values(), strict=True)),
            strict=True,
        )
        # Shared, or the garbage collector would take a sixth of the time.
        _, categories, numbers, vectors = extract({})
        return [Features(texts, categories, numbers, vectors) for texts in rows]
    return [
        extract(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]


def _is_plain_text(values: Sequence[Any]) -> bool:
    is_text = {*map(type, values)} == {str} and max(map(len, values)) <= _MAX_CHARACTERS
    return is_text and not any(map(_NUMERAL.fullmatch, values))


def _abridged(text: str) -> str:
    """A text that is too long to read whole is sampled from its start to its end."""
    if len(text) <= _MAX_CHARACTERS:
        return text
    length = _MAX_CHARACTERS // _EXCERPTS
    starts = np.linspace(0, len(text) - length, _EXCERPTS).astype(int)
    return " ".join(text[start : start + length] for start in starts)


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
    elif type(value).__name__ in _NULLS or hasattr(value, "getpixel"):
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
        if array.dtype.kind in "biuf" and len(array) >= SHORTEST_VECTOR:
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
