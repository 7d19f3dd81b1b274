"""The sheets of an xlsx workbook, as rows of text."""

import datetime
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from askless.errors import InputError, require
from askless.files.streams import open_input


def read_sheets(path: Path) -> dict[str, Iterator[list[str]]]:
    """The rows of each visible sheet, by its name. A formula gives its saved result."""
    # Faster readers turn an error cell such as #DIV/0! into a blank, which would be a misread.
    openpyxl = require("openpyxl", "files")
    # Its warnings are about styles and extensions that would be lost on saving.
    with open_input(path) as stream, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
    return {
        sheet.title: _rows(path, sheet)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs understate the size, which would cut rows off.
    try:
        for values in sheet.iter_rows(values_only=True):
            yield [_text(value) for value in values]
    except Exception as error:  # The zip, XML and cell parsers share no error type.
        raise InputError(f"{path}: sheet {sheet.title!r} is damaged ({error}).") from error


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime.datetime() if value.time() == datetime.time.min:
            return value.date().isoformat()
        case _:
            return str(value)
