"""Fills a prompt from an item. Unlike `str.format`, it can reach nothing but the item's fields."""

import json
import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from askless.errors import InputError, suggest
from askless.runtime.features import whole_item

_FIELD = re.compile(r"\w[\w -]*")
_NO_TEXT = re.compile(r" at 0x[\dA-Fa-f]+>|[=(]b['\"]")  # an address or bytes, at any depth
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

    @property
    def features(self) -> list[str | Callable[[Any], object]]:
        """What a stand-in should read to see what the model sees."""
        fields = dict.fromkeys(field for _, field in self._parts if field)
        return [whole_item if field == "item" else field for field in fields]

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
    if _is_media(value):
        raise InputError(
            f"The prompt would hold an image or other binary data (a {type(value).__name__}), "
            "but a judge sends only text. Name a field of text, or decode the bytes first."
        )
    if not _has_keys(value) and callable(getattr(value, "tolist", None)):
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
    text = str(value)
    kind: Any = type(value)
    if _NO_TEXT.search(text) or (kind.__str__ is object.__str__ and text.startswith("<")):
        raise InputError(
            f"A {kind.__name__} has no text to put in the prompt. "
            "Name its fields of text there, as in {title}, or give it a __str__."
        )
    return text


def _is_media(value: Any) -> bool:
    """Bytes, pixels, or a file as Hugging Face's datasets hold one."""
    return (
        isinstance(value, bytes | bytearray | memoryview)
        or getattr(value, "ndim", 0) in (3, 4)
        or hasattr(value, "getpixel")
        or (isinstance(value, dict) and value.keys() == {"bytes", "path"})
    )


def _has_keys(value: object) -> bool:
    """Whether it is a mapping in the sense of `dict`, as a row of pandas or SQLite also is."""
    return callable(getattr(value, "keys", None))
