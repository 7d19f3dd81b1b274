"""The sheets of an xlsx workbook, as rows of text."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from askless.errors import InputError, require
from askless.files.excel_formats import general, show_moment, show_number
from askless.files.spelling import Formatted
from askless.files.streams import open_input

# Excel shows these two in the order of the reader's region, which the file does not give.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


def read_sheets(path: Path, *, formatted: bool) -> dict[str, Iterator[list[str]]]:
    """The rows of each visible sheet, by its name. A formula gives its saved result."""
    # Faster readers turn an error cell such as #DIV/0! into a blank, which would be a misread.
    openpyxl = require("openpyxl", "files")
    # Its warnings are about styles and extensions that would be lost on saving.
    with open_input(path) as stream, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
    return {
        sheet.title: _rows(path, sheet, formatted)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _rows(path: Path, sheet: Any, formatted: bool) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs understate the size, which would cut rows off.
    try:
        for cells in sheet.iter_rows():
            yield [_shown(cell) if formatted else _stored(cell.value) for cell in cells]
    except Exception as error:  # The zip, XML and cell parsers share no error type.
        raise InputError(f"{path}: sheet {sheet.title!r} is damaged ({error}).") from error


def _shown(cell: Any) -> str:
    value = cell.value
    stored = _stored(value)
    if value is None or isinstance(value, bool | str) or cell.number_format == "General":
        return stored
    if isinstance(value, int | float):
        shown = show_number(value, cell.number_format)
    else:
        shown = show_moment(value, _REGIONAL.get(cell.number_format, cell.number_format))
    if shown == stored:
        return stored
    text = Formatted(shown)
    text.stored = stored
    return text


def _stored(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return general(value)
        case str():
            return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
        case datetime.datetime() if value.time() == datetime.time.min:
            return value.date().isoformat()
        case _:
            return str(value)
