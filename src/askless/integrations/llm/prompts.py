"""Fills a prompt from an item. Unlike `str.format`, it can reach nothing but the item's fields."""

import json
import re
from collections.abc import Callable
from typing import Any

from askless.errors import InputError, suggest
from askless.integrations.llm.images import Image, image_of, is_media
from askless.runtime.fields import field_names, has_keys, is_null, whole_item

Parts = list[str | Image]

_BRACES = re.compile(r"""(\{\{|\}\}|\{[^{}"\s][^{}"\n]*\}|[{}])""")
_AS_IMAGE = ":image"
_NO_TEXT = re.compile(r" at 0x[\dA-Fa-f]+>|[=(]b['\"]")  # an address or bytes, at any depth
_SYNTAX = "Write {field} for a field of the item, {item} for all of it, and {{ or }} for a brace."


class Prompt:
    """Called with an item, it gives the texts and images to send.

    >>> Prompt("Is {title} about {{braces}}?")({"title": "{x}"})
    ['Is {x} about {braces}?']
    """

    def __init__(self, template: str) -> None:
        if not isinstance(template, str):
            raise TypeError(f"The prompt must be text, not {template!r}. {_SYNTAX}")
        self.template, pieces = template, _BRACES.split(template)
        if {"{", "}"} & {*pieces[1::2]}:
            raise InputError(f"The prompt has a brace that encloses no field's name. {_SYNTAX}")
        self._parts = [
            (text + brace[:1], "") if brace in ("{{", "}}") else (text, brace[1:-1])
            for text, brace in zip(pieces[::2], [*pieces[1::2], ""], strict=True)
        ]
        self._fields = [*dict.fromkeys(field for _, field in self._parts if field)]
        if not self._fields:
            raise InputError(f"The prompt would be the same for every item. {_SYNTAX}")
        self.wording = " ".join(text for text, _ in self._parts)

    @property
    def features(self) -> list[str | Callable[[Any], object]]:
        """What a stand-in should read to see what the model sees."""
        fields = (field for field in self._fields if not field.endswith(_AS_IMAGE))
        return [whole_item if field == "item" else field for field in fields]

    def __call__(self, item: object) -> Parts:
        parts: Parts = []
        filled = (each for text, field in self._parts for each in (text, _filled(item, field)))
        for each in filled:
            if parts and isinstance(parts[-1], str) and isinstance(each, str):
                parts[-1] += each
            else:
                parts.append(each)
        return parts

    def key(self, item: object) -> object:
        """What a reply depends on."""
        parts = [each.key if isinstance(each, Image) else each for each in self(item)]
        return parts[0] if len(parts) == 1 else parts


def content_of(parts: Parts) -> str | list[dict[str, Any]]:
    """As a message's content."""
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    return [
        {"type": "image_url", "image_url": {"url": each.url}}
        if isinstance(each, Image)
        else {"type": "text", "text": each}
        for each in parts
        if each
    ]


def _filled(item: object, field: str) -> str | Image:
    if not field:
        return ""
    value = _read(item, name := field.removesuffix(_AS_IMAGE))
    if name != field or is_media(value):
        return image_of(value, name, may_read=name != field)
    return _as_text(value)


def _read(item: Any, field: str, path: str = "") -> object:
    """A name with a dot is a column if there is one, and otherwise a path."""
    names = field_names(item)
    if has_keys(item):
        if field in names:
            return item[field]
    else:
        is_public = not field.startswith("_") and hasattr(item, field)
        if is_public and not callable(value := getattr(item, field)):  # Text has a `title` method.
            return value
    if field == "item":
        return item
    outer, _, inner = field.partition(".")
    if inner and outer in names:
        return (
            None
            if (value := _read(item, outer)) is None
            else _read(value, inner, f"{path}{outer}.")
        )
    others = [name for name in names if isinstance(name, str) and name != field]
    fix = suggest(field, others) if others else "Write {item} for the whole item."
    holder = f'"{path[:-1]}"' if path else "the item"
    raise InputError(
        f'The prompt has {{{path}{field}}}, but {holder} has no field "{field}". {fix}'
    )


def _as_text(value: object) -> str:
    plain = _plain(value)
    if isinstance(plain, dict | list):
        return json.dumps(plain, ensure_ascii=False)
    return "" if plain is None else str(plain)


def _plain(value: Any) -> Any:
    """As JSON's types, because long arrays and rows abridge themselves when they are printed."""
    if is_media(value):
        raise InputError(
            f"The prompt would hold an image or other binary data (a {type(value).__name__}) "
            "inside another value. Name its own field there, as in {photo}."
        )
    if not has_keys(value) and callable(getattr(value, "tolist", None)):
        value = value.tolist()
    if is_null(value):
        return None
    if isinstance(value, str | int | float):
        return value
    if has_keys(value):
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
