"""Python values as JSON, or as the text of a cell."""

import re
from collections.abc import Mapping

import msgspec


def to_json(value: object) -> str:
    r"""Compact JSON, with a match as its text and an unfamiliar object as its `str`.

    >>> to_json({"link": re.search(r"www\.\S+", "see www.example.org")})
    '{"link":"www.example.org"}'
    """
    return _ENCODER.encode(value).decode()


def to_cell(value: object) -> str:
    """Text as it is, null as a blank, and anything else as JSON spells it."""
    if value is None or isinstance(value, str):
        return value or ""
    encoded = to_json(value)
    return msgspec.json.decode(encoded, type=str) if encoded.startswith('"') else encoded


def writable(value: object) -> object:
    """What a check returned, in a form that `to_json` cannot fail on."""
    try:
        return msgspec.Raw(_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError):
        return repr(value)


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


_ENCODER = msgspec.json.Encoder(enc_hook=_simplify)
