"""Write rows to an xlsx workbook, so that no value changes and text is never a formula."""

import datetime
import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, BinaryIO

from askless.errors import InputError, require
from askless.files.sheets.spelling import Typed
from askless.files.values import escaped, to_cell

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767  # Excel's limits
_DIGITS = 15  # Excel rounds a whole number that has more
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)")


class SheetFullError(InputError):
    """Something is past one of Excel's limits."""


@contextmanager
def write_sheet(stream: BinaryIO) -> Iterator[Callable[[Sequence[object]], None]]:
    """Gives a function that appends a row. The rows wait in a temporary file."""
    openpyxl = require("openpyxl", "files")
    book, rows = openpyxl.Workbook(write_only=True), 0
    sheet = book.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        value = value.value if isinstance(value, Typed) else value
        if value is None or value == "" or isinstance(value, bool) or _is_moment(value):
            return None if value == "" else value
        # openpyxl would round a number to 16 digits, and take some text for a formula or an error.
        is_number = _is_number(value)
        made = openpyxl.cell.WriteOnlyCell(sheet, str(value) if is_number else _text(value))
        made.data_type = "n" if is_number else "s"
        return made

    def append(values: Sequence[object]) -> None:
        nonlocal rows
        if (rows := rows + 1) > _MOST_ROWS or len(values) > _MOST_COLUMNS:
            raise SheetFullError(f"a sheet has {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
        sheet.append([*map(cell, values)])

    try:
        yield append
    except BaseException:
        sheet.close()
        raise
    with tempfile.TemporaryFile() as archive:  # Zipping goes back over what it has written.
        book.save(archive)
        archive.seek(0)
        shutil.copyfileobj(archive, stream)


def check_fits(values: Iterable[object]) -> None:
    for value in values:
        _text(value)


def _is_number(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return math.isfinite(Decimal(value)) and len(Decimal(value).as_tuple().digits) <= _DIGITS
    return isinstance(value, float) and math.isfinite(value)


def _is_moment(value: Any) -> bool:
    """Excel has no time zones, no microseconds and no years before 1900."""
    return (
        isinstance(value, datetime.date | datetime.time | datetime.timedelta)
        and not getattr(value, "tzinfo", None)
        and getattr(value, "microsecond", 0) % 1000 == 0
        and getattr(value, "year", 1900) >= 1900
    )


def _text(value: object) -> str:
    text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escaped(to_cell(value)))
    if len(text) > _LONGEST_CELL:  # openpyxl would cut it short in silence.
        raise SheetFullError(f"a cell holds {_LONGEST_CELL:,} characters")
    return text
