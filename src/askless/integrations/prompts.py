"""Fills a prompt from an item. Unlike `str.format`, it can reach nothing but the item's fields."""

import json
import re
from string import Formatter
from typing import Any

import numpy as np

from askless.errors import InputError, suggest

_FIELD = re.compile(r"\w[\w -]*")
_SYNTAX = "Write {field} for a field of the item, {item} for all of it, and {{ or }} for a brace."


class Prompt:
    """Called with an item, it gives the text to send.

    >>> Prompt("Is {title} about {{braces}}?")({"title": "{x}"})
    'Is {x} about {braces}?'
    """

    def __init__(self, template: str) -> None:
        if not isinstance(template, str):
            raise TypeError(f"The prompt must be text, not {template!r}. {_SYNTAX}")
        try:
            parts = list(Formatter().parse(template))
        except ValueError:
            raise InputError(f"The prompt has a brace with no partner. {_SYNTAX}") from None
        for _, field, layout, conversion in parts:
            if field is not None and (layout or conversion or not _FIELD.fullmatch(field)):
                written = field + (f"!{conversion}" if conversion else "")
                written += f":{layout}" if layout else ""
                raise InputError(f"{{{written}}} in the prompt is not a field's name. {_SYNTAX}")
        self._parts = [(text, field) for text, field, _, _ in parts]
        if not any(field for _, field in self._parts):
            raise InputError(f"The prompt would be the same for every item. {_SYNTAX}")

    def __call__(self, item: object) -> str:
        return "".join(
            text + (_as_text(_read(item, field)) if field else "") for text, field in self._parts
        )


def _read(item: Any, field: str) -> object:
    if _has_keys(item):
        names = list(item.keys())
        if field in names:
            return item[field]
    else:
        is_public = not field.startswith("_") and hasattr(item, field)
        if is_public and not callable(value := getattr(item, field)):  # Text has a `title` method.
            return value
        names = list(getattr(item, "_fields", None) or getattr(item, "__dict__", ()))
    if field == "item":
        return item
    others = [name for name in names if isinstance(name, str) and name != field]
    fix = suggest(field, others) if others else "Write {item} for the whole item."
    raise InputError(f'The prompt has {{{field}}}, but the item has no field "{field}". {fix}')


def _as_text(value: object) -> str:
    plain = _plain(value)
    if isinstance(plain, dict | list):
        return json.dumps(plain, ensure_ascii=False)
    return "" if plain is None else str(plain)


def _plain(value: Any) -> Any:
    """As JSON's types, because long arrays and rows abridge themselves when they are printed."""
    if isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, str | int | float):
        return value if value == value else None
    if _has_keys(value):
        return {str(key): _plain(each) for key, each in dict(value).items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return list(map(_plain, value))
    if isinstance(value, set | frozenset):  # Its order differs between runs, and so would the key.
        return sorted(map(_plain, value), key=str)
    if (text := str(value)) == object.__repr__(value):
        raise InputError(
            f"A {type(value).__name__} has no text to put in the prompt. "
            "Name its fields there, as in {title}, or give it a __str__."
        )
    return text


def _has_keys(value: object) -> bool:
    """Whether it is a mapping in the sense of `dict`, as a row of pandas or SQLite also is."""
    return callable(getattr(value, "keys", None))
