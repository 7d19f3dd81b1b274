"""Arrow's values in Python, including those that `to_pylist` refuses or rounds."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_UNFIT = (ValueError, OverflowError, KeyError)  # The last is an unknown time zone.


def python_values(array: Any, *, exact: bool) -> list[Any]:
    """An array's values. A time that Python cannot hold is ISO 8601 text.

    Nanoseconds make it so only if `exact`: a check is better served by a `datetime`.
    """
    if not (exact and _has_nanoseconds(array.type)):
        with suppress(*_UNFIT):
            return list(array.to_pylist())
    return [_value(scalar, _exact_time if exact else _nearest_time) for scalar in array]


def _has_nanoseconds(type: Any) -> bool:
    type = getattr(type, "storage_type", type)
    inside = (type.field(at).type for at in range(type.num_fields))
    return getattr(type, "unit", None) == "ns" or any(map(_has_nanoseconds, inside))


def _value(scalar: Any, time: Callable[[Any], object]) -> object:
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.StructScalar):
        pairs = [(field.name, _value(scalar[at], time)) for at, field in enumerate(scalar.type)]
        return fields if len(fields := dict(pairs)) == len(pairs) else pairs
    if isinstance(scalar, pa.MapScalar):
        return [(_value(pair[0], time), _value(pair[1], time)) for pair in scalar.values]
    if isinstance(scalar, pa.ListScalar):
        return [_value(each, time) for each in scalar.values]
    if isinstance(scalar, pa.DictionaryScalar | pa.UnionScalar | pa.RunEndEncodedScalar) or (
        isinstance(scalar, pa.ExtensionScalar) and _has_nanoseconds(scalar.type)
    ):
        return _value(scalar.value, time)
    if isinstance(scalar, pa.StringScalar):  # Parquet does not check that text is UTF-8.
        return scalar.as_buffer().to_pybytes().decode(errors="surrogateescape")
    return time(scalar) if pa.types.is_temporal(scalar.type) else scalar.as_py()


def _nearest_time(scalar: Any) -> object:
    with suppress(*_UNFIT):
        return _in_microseconds(scalar).as_py()
    return _time_text(scalar)


def _exact_time(scalar: Any) -> object:
    is_finer = _has_nanoseconds(scalar.type) and scalar.value % 1000
    return _time_text(scalar) if is_finer else _nearest_time(scalar)


def _in_microseconds(scalar: Any) -> Any:
    if not _has_nanoseconds(scalar.type):
        return scalar
    if isinstance(scalar, pa.TimestampScalar):
        return pa.scalar(scalar.value // 1000, pa.timestamp("us", scalar.type.tz))
    kind = pa.duration if isinstance(scalar, pa.DurationScalar) else pa.time64
    return pa.scalar(scalar.value // 1000, kind("us"))


def _time_text(scalar: Any) -> str:
    count = scalar.value
    unit: Any = getattr(scalar.type, "unit", "D")
    if isinstance(scalar, pa.DurationScalar):
        return f"{'-' if count < 0 else ''}PT{Decimal(abs(count)).scaleb(-_DECIMALS[unit]):f}S"
    text = str(np.datetime64(count, unit))
    if pa.types.is_time(scalar.type):
        return text.partition("T")[2]
    return f"{text}Z" if getattr(scalar.type, "tz", None) else text
