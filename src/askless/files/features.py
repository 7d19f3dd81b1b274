"""A cell as a number or a category, the same whether it comes as text or as a Python value."""

import math
from collections.abc import Collection
from decimal import Decimal
from numbers import Real

from askless.errors import InputError
from askless.files.sheets.numerals import parse_numeral

_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"})
# Among categories, `none`, `Na` and `Nat` are ordinary words.
_NO_CATEGORY = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null"}
)
_FLAGS = {"false": 0.0, "true": 1.0}
_FEW_CODES = 5


def is_missing(cell: object) -> bool:
    """Going by the text covers every library's null without importing one."""
    return str(cell).strip().lower() in _MISSING


def as_number(cell: object) -> float | None:
    """
    >>> as_number("1,5"), as_number(2), as_number("NA")
    (1.5, 2.0, None)
    """
    if isinstance(cell, float | Real | Decimal):
        if math.isinf(number := float(cell)):
            raise InputError(f"{cell} is not a finite number.")
        return None if math.isnan(number) else number
    if is_missing(cell):
        return None
    flag = _FLAGS.get(str(cell).strip().lower())
    return (
        parse_numeral(cell if isinstance(cell, str) else str(cell)).value if flag is None else flag
    )


def category_of(cell: object) -> str | None:
    """
    >>> [category_of(cell) for cell in (" red", 3.0, True, "TRUE", "none", None)]
    ['red', '3', 'true', 'true', 'none', None]
    """
    text = str(cell).strip()
    if cell is None or text in _NO_CATEGORY:
        return None
    if text.lower() in ("true", "false"):
        return text.lower()
    whole = text.removesuffix(".0")
    return whole if whole.lstrip("-").isdecimal() else text


def as_category(cell: object) -> str | None:
    """As version 1 of a rule reads it, with `none` missing. Pickled rules call it by this name."""
    return None if is_missing(cell) else category_of(cell)


def holds_numbers(cells: Collection[object]) -> bool:
    """Whether a column is meant as numbers, so that a stray "<0.1" is refused by name.

    Reading it as categories instead would lose the column without a word.
    """
    texts = {str(cell) for cell in cells if not is_missing(cell)}
    if not texts:
        return not any(map(category_of, cells))
    numbers = sum(map(_is_numeral, texts))
    return numbers == len(texts) or numbers > max(len(texts) / 2, _FEW_CODES)


def _is_numeral(text: str) -> bool:
    try:
        parse_numeral(text.replace(",", ""))  # A comma may be ambiguous, but it is in a number.
    except InputError:
        return False
    return True
