"""A cell as a number or a category, the same whether it comes as text or as a Python value."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

from askless.errors import InputError
from askless.files.numerals import parse_numeral
from askless.files.spelling import unformatted

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"})
_FEW_CODES = 5


def is_missing(cell: object) -> bool:
    """Going by the text covers every library's null without importing one."""
    return unformatted(cell).strip().lower() in _MISSING


def as_number(cell: object) -> float | None:
    """
    >>> as_number("1,5"), as_number(2), as_number("NA")
    (1.5, 2.0, None)
    """
    if isinstance(cell, float | Real | Decimal):
        if math.isinf(number := float(cell)):
            raise InputError(f"{cell} is not a finite number.")
        return None if math.isnan(number) else number
    return None if is_missing(cell) else parse_numeral(unformatted(cell)).value


def as_category(cell: object) -> str | None:
    """
    >>> as_category(" red"), as_category(3.0), as_category(True), as_category("TRUE")
    ('red', '3', 'true', 'true')
    """
    if is_missing(cell):
        return None
    text = unformatted(cell).strip()
    if text.lower() in ("true", "false"):
        return text.lower()
    whole = text.removesuffix(".0")
    return whole if whole.lstrip("-").isdecimal() else text


def holds_numbers(cells: Iterable[object]) -> bool:
    """Whether a column is meant as numbers, so that a stray "<0.1" is refused by name.

    Reading it as categories instead would lose the column without a word.
    """
    texts = {str(cell) for cell in cells if not is_missing(cell)}
    numbers = sum(map(_is_numeral, texts))
    return numbers == len(texts) or numbers > max(len(texts) / 2, _FEW_CODES)


def _is_numeral(text: str) -> bool:
    try:
        parse_numeral(text.replace(",", ""))  # A comma may be ambiguous, but it is in a number.
    except InputError:
        return False
    return True
