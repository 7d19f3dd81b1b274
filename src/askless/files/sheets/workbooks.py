"""The sheets of an xlsx workbook, as rows of text: the stored values, whatever Excel shows."""

import datetime
import io
import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from askless.errors import InputError, require
from askless.files.sheets.spelling import Typed
from askless.files.streams import open_input

_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")
_CODE_FORMAT = re.compile(r"0[-0 ]*0")  # as for postcodes and telephone numbers
_NOT_SHOWN = re.compile(r'[\\"]|\[[^]]*]|_.|;.*')  # quoting, a region, padding, other cases


class Sheet(NamedTuple):
    is_visible: bool
    rows: Callable[[], Iterator[list[str]]]


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Each sheet by its name. A formula gives its saved result."""
    with open_input(path) as stream:
        book = _load(content := stream.read(), data_only=True)

    @cache
    def formulas(title: str) -> set[str]:
        rows = _all_rows(_load(content, data_only=False)[title])
        return {cell.coordinate for cells in rows for cell in cells if cell.data_type == "f"}

    return {
        each.title: Sheet(each.sheet_state == "visible", partial(_rows, path, each, formulas))
        for each in book.worksheets
    }


def _load(content: bytes, *, data_only: bool) -> Any:
    # Faster readers turn an error cell such as #DIV/0! into a blank, which would be a misread.
    openpyxl = require("openpyxl", "files")
    with warnings.catch_warnings(action="ignore"):  # about styles that would be lost on saving
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _all_rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs understate the size, which would cut rows off.
    return sheet.iter_rows()


def _rows(path: Path, sheet: Any, formulas: Callable[[str], set[str]]) -> Iterator[list[str]]:
    def blank(cell: Any) -> str:
        place = getattr(cell, "coordinate", None)
        if place and cell.data_type == "n" and place in formulas(sheet.title):
            raise InputError(
                f"{path}: the formula in cell {place} of sheet {sheet.title!r} has no saved "
                "result. Open the workbook in a spreadsheet program, and save it."
            )
        return ""

    try:
        for cells in _all_rows(sheet):
            yield [blank(cell) if cell.value is None else _text(cell) for cell in cells]
    except InputError:
        raise
    except Exception as error:  # The zip, XML and cell parsers share no error type.
        raise InputError(f"{path}: sheet {sheet.title!r} is damaged ({error}).") from error


def _text(cell: Any) -> str:
    match value := cell.value:
        case str():
            return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        case bool():
            text = str(value).upper()
        case int() | float() if value % 1 == 0 and abs(value) < 1e16:
            format = _NOT_SHOWN.sub("", cell.number_format or "")
            if value >= 0 and _CODE_FORMAT.fullmatch(format):
                return _code(int(value), format)
            text = str(int(value))
        case datetime.datetime() if value.time() == datetime.time.min:
            text = (value := value.date()).isoformat()
        case datetime.date() | datetime.time():
            text = value.isoformat()
        case _:
            text = str(value)
    typed = Typed(text)
    typed.value = value
    return typed


def _code(number: int, format: str) -> str:
    """
    >>> _code(123, "00000"), _code(21340001, "00000-0000"), _code(1234, "00")
    ('00123', '02134-0001', '1234')
    """
    digits = str(number).zfill(places := format.count("0"))
    return digits[:-places] + format.replace("0", "{}").format(*digits[-places:])
