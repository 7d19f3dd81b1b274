"""Python values as JSON, or as the text of a cell."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count

import msgspec


def to_json(value: object) -> str:
    r"""Compact JSON, with a match as its text and an unfamiliar object as its `str`.

    >>> to_json({"link": re.search(r"www\.\S+", "see www.example.org")})
    '{"link":"www.example.org"}'
    """
    return _ENCODER.encode(value).decode()


def exact_json(value: object) -> bytes:
    r"""Like `to_json`, but it keeps NaN, the infinities and lone surrogates, as Python does.

    >>> exact_json([float("nan"), None, "\ud800"])
    b'[NaN,null,"\\ud800"]'
    """
    with suppress(UnicodeEncodeError):
        if b"null" not in (encoded := _ENCODER.encode(value)):
            return encoded
    return _EXACT_ENCODER.encode(value).encode(errors="backslashreplace")


def to_cell(value: object) -> str:
    """Text as it is, null as a blank, and anything else as JSON spells it."""
    if value is None or isinstance(value, str):
        return value or ""
    encoded = exact_json(value).decode()
    return str(json.loads(encoded)) if encoded.startswith('"') else encoded


def inert(cell: str) -> str:
    """A cell for CSV, with an apostrophe before it if a spreadsheet would take it for a formula.

    >>> inert("=1+1"), inert("-1.5"), inert("a=b")
    ("'=1+1", '-1.5', 'a=b')
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_VALUE.fullmatch(cell) else cell


def is_unicode(text: str) -> bool:
    """False if it holds a lone surrogate, as from a broken JSON escape or an undecoded byte."""
    return text.isascii() or not _SURROGATE.search(text)


def escaped(text: str) -> str:
    """The text, with any lone surrogate spelled as its escape."""
    return text.encode(errors="backslashreplace").decode()


def writable(value: object) -> object:
    """What a check returned, in a form that `to_json` cannot fail on."""
    try:
        return msgspec.Raw(_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError):
        return repr(value)


def free_names(names: Sequence[str], taken: Container[str]) -> list[str]:
    """The names, numbered where they are taken.

    >>> free_names(["a", "b"], taken={"a", "a_2"})
    ['a_3', 'b']
    """

    def free(name: str) -> str:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(choice for choice in choices if choice not in taken)

    return list(map(free, names))


def _simplify(value: object) -> object:
    if isinstance(value, re.Match):
        return value.group()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # Arrays, tensors and their scalars.
        return value.tolist()
    if hasattr(value, "isoformat"):  # Subclasses of datetime, which msgspec passes over.
        return value.isoformat()
    return str(value)


_FORMULA = re.compile(r"\s*=|[\t\r\n]*[-+@]")
_SIGNED_VALUE = re.compile(  # a lone sign, a number, or an ISO 8601 duration or year
    r"[-+@=]|[-+](\d[\d,.]*|\.\d+)([eE][-+]?\d+|%)?|-Infinity|-P[\dT][\d.DTHMS]+"
    r"|[-+]\d{4,}-\d\d-\d\d(T[\d:.Z+-]+)?"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODER = msgspec.json.Encoder(enc_hook=_simplify)
_EXACT_ENCODER = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda value: json.loads(to_json(value))
)
