"""Writes items and results as JSON that keeps their types. Reading it back runs no code."""

import base64
import dataclasses
import hashlib
import json
from collections.abc import Callable, Mapping, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from typing import Any
from uuid import UUID

import msgspec
import numpy as np

from askless.logic.outcomes import UNKNOWN
from askless.store.reasons import Reasoned

SCALARS = {str, int, float, bool, type(None)}
_FROM_TEXT: dict[type, Callable[[str], Any]] = {
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
    Decimal: Decimal,
    UUID: UUID,
}
_CONTAINERS: dict[type, Callable[[Any], Any]] = {kind: kind for kind in (tuple, set, frozenset)}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    **{kind.__name__: read for kind, read in (_FROM_TEXT | _CONTAINERS).items()},
    "dict": dict,
    "bytes": base64.b64decode,
    "reasoned": lambda parts: Reasoned(*parts),
    "unknown": lambda _: UNKNOWN,
    "array": lambda parts: np.frombuffer(parts[2], parts[0]).reshape(parts[1]).copy()[()],
}
_KNOWN_BY_TEXT = (date, time, timedelta, Decimal, Fraction, UUID, PurePath, Enum, complex, range)
_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def dump(value: object) -> str:
    """Raises `TypeError` for a value that would not come back as it is.

    >>> load(dump({"scores": (0.5, 2), 3: [b"x"]}))
    {'scores': (0.5, 2), 3: [b'x']}
    """
    return _ENCODE(_tagged(value))


def load(text: str) -> Any:
    return text == "true" if text in ("true", "false") else _DECODE(text)


def digest(item: object) -> bytes:
    """The same for equal contents, in any process. Raises `TypeError` if it has no clear content.

    >>> digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}) != digest({"a": True, "b": 2})
    True
    """
    return hashlib.blake2b(_ENCODE(_content(item)).encode(), digest_size=16).digest()


def _tagged(value: Any) -> Any:
    """JSON's own values stay as they are, and any other becomes an object named for its type."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is list:
        return list(map(_tagged, value))
    if kind is dict:
        return {"dict": [[_tagged(key), _tagged(each)] for key, each in value.items()]}
    if kind in _CONTAINERS:
        return {kind.__name__: list(map(_tagged, value))}
    if kind in _FROM_TEXT:
        return {kind.__name__: str(value)}
    if kind is bytes:
        return {"bytes": base64.b64encode(value).decode()}
    if kind is Reasoned:
        return {"reasoned": [_tagged(value.value), value.reason]}
    if value is UNKNOWN:
        return {"unknown": None}
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufcUSmM":
        return {"array": [value.dtype.str, value.shape, _tagged(value.tobytes())]}
    raise TypeError(f"a {kind.__name__}")


def _untagged(tagged: dict[str, Any]) -> Any:
    [(name, content)] = tagged.items()
    return _DECODERS[name](content)


_DECODE = json.JSONDecoder(object_hook=_untagged).decode


def _content(value: Any) -> Any:
    """Like `_tagged`, for more types, since an item need not be read back."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is dict or isinstance(value, Mapping):
        if {*map(type, value)} <= {str}:
            return {"dict": [[key, _content(value[key])] for key in sorted(value)]}
        pairs = [[_content(key), _content(each)] for key, each in value.items()]
        return {"dict": sorted(pairs, key=_ENCODE)}
    if isinstance(value, list):
        return list(map(_content, value))
    if isinstance(value, tuple | Set):
        parts = list(map(_content, value))
        return {kind.__name__: parts if isinstance(value, tuple) else sorted(parts, key=_ENCODE)}
    if isinstance(value, _KNOWN_BY_TEXT) or kind.__name__ == "NAType":
        return {kind.__name__: str(value)}
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return value.item()
    if kind is np.ndarray and value.dtype.hasobject:
        return _content(value.tolist())
    if hasattr(value, "getpixel"):
        pixels = hashlib.blake2b(value.tobytes()).hexdigest()
        return {"image": [value.mode, value.size, value.getpalette(), pixels]}
    if (fields := _fields(value)) is not None:
        return {kind.__name__: _content(fields)}
    return _tagged(value)


def _fields(value: Any) -> Any:
    """Those of a dataclass, a msgspec struct, a Pydantic model or a pandas row."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if hasattr(type(value), "model_dump"):
        return dict(value)
    return value.to_dict() if hasattr(value, "iloc") else None
