"""Reads the fields of an item, be it a mapping, a row of pandas or SQLite, or an object."""

from collections.abc import Mapping
from typing import Any


def field_of(item: Any, name: str) -> object:
    """A name with a dot is a field if there is one, and otherwise a path."""
    if isinstance(item, dict | Mapping):
        value = item.get(name)
    else:
        value = dict(item).get(name) if has_keys(item) else getattr(item, name, None)
    if value is None and item is not None and "." in name:
        outer, _, inner = name.partition(".")
        return field_of(field_of(item, outer), inner)
    return value


def field_names(item: Any) -> list[Any]:
    if has_keys(item):
        return list(item.keys())
    return list(getattr(item, "_fields", None) or getattr(item, "__dict__", ()))


def whole_item(item: Any) -> object:
    """What a prompt's `{item}` shows: the field of that name if there is one, or else all of it."""
    value = item["item"] if has_keys(item) and "item" in dict(item) else item
    return value if isinstance(value, str | int | float | Mapping) else str(value)


def has_keys(item: object) -> bool:
    """Whether it is a mapping in the sense of `dict`."""
    return callable(getattr(item, "keys", None))


def is_null(value: object) -> bool:
    """None, NaN, or one of pandas' own."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
