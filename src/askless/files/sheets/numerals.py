"""Numbers as people type them: decimal commas, thousands separators, currency signs."""

import math
import re
from typing import NamedTuple, TypeGuard

from askless.errors import InputError
from askless.files.sheets.spelling import Ambiguous

_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹₩₽]\s*|\s*[$€£¥₹₩₽]$")


def _notation(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’\s]\d{{3}})+"
    return re.compile(
        rf"(?P<sign>[+-]?)(?=[{mark}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d+)?"
    )


_NOTATIONS = {".": _notation(".", thousands=","), ",": _notation(",", thousands=".")}


may_be_thousands = re.compile(r"[-+\s$€£¥₹₩₽]*[1-9]\d{0,2}\.\d{3}[\s$€£¥₹₩₽]*").fullmatch
"""Whether a cell is like 3.894, which is in the thousands where the decimal mark is a comma."""


class Numeral(NamedTuple):
    value: float
    mark: str | None
    """The decimal mark that the spelling implies, if it implies one."""


def parse_numeral(text: str) -> Numeral:
    """Read a finite number, refusing one that has two readings.

    >>> parse_numeral("1.234,5 €")
    Numeral(value=1234.5, mark=',')
    """
    if isinstance(text, Ambiguous):
        digits = re.sub(r"[^-\d.]", "", text)
        raise InputError(
            f"{text!r} is ambiguous, because this table has decimal commas. Write "
            f"{digits.replace('.', '')} for a whole number, or {digits.replace('.', ',')}0 "
            "for a fraction."
        )
    text = text.strip()
    bare = _CURRENCY.sub(r"\1", text)
    readings = {
        mark: _value(match)
        for mark, notation in _NOTATIONS.items()
        if (match := notation.fullmatch(bare))
    }
    if not readings:
        raise InputError(f"{text!r} is not a number." if text else "the number is missing.")
    if len(readings) == 2 and "," in bare:
        raise InputError(
            f"{text!r} is ambiguous. Write {bare.replace(',', '')} for a whole number, "
            f"or {bare}0 for a fraction."
        )
    mark, value = next(iter(readings.items()))
    if not math.isfinite(value):
        raise InputError(f"{text!r} is too large to be a finite number.")
    return Numeral(value, mark if "." in bare or "," in bare else None)


def is_typed_number(value: object) -> TypeGuard[str]:
    """Whether it is text that has one or two readings as a number, and is no code such as 007."""
    if not isinstance(value, str) or re.match(r"0\d", value):
        return False
    bare = _CURRENCY.sub(r"\1", value.strip())
    return any(notation.fullmatch(bare) for notation in _NOTATIONS.values())


def decimal_mark(text: str) -> str | None:
    """The decimal mark that a cell proves, if it is a number with one reading.

    >>> decimal_mark("3,16"), decimal_mark("0.894"), decimal_mark("3.894")
    (',', '.', None)
    """
    if ("," not in text and "." not in text) or may_be_thousands(text):
        return None
    try:
        return parse_numeral(text.strip().removesuffix("%")).mark
    except InputError:
        return None


def _value(match: re.Match[str]) -> float:
    sign, whole, fraction, exponent = match.groups(default="")
    digits = re.sub(r"\D", "", whole)
    return float(f"{sign}{digits}.{fraction}{exponent}")
