"""The one reader of tables that people save: CSV, TSV and xlsx."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError
from askless.files.headers import Header, filled_width, find_header, name_columns
from askless.files.numerals import parse_numeral
from askless.files.options import DEFAULTS, ReadOptions
from askless.files.streams import format_suffix, input_name, line_error, read_lines
from askless.files.workbooks import read_sheets

_SEPARATORS = "\t;,"  # A tie goes to the one that is rarer inside a cell.
_HEAD_ROWS = 30
_LONGEST_CELL = 2**31 - 1


class TextRow(NamedTuple):
    line: int
    cells: list[str]


class Table:
    """Named columns over rows of text. The rows stream, so they can be read once."""

    def __init__(
        self, path: Path, rows: Iterator[TextRow], expected: Collection[str], separator: str | None
    ) -> None:
        """`rows` starts at the header. A workbook has no `separator`."""
        self.path = path
        self.separator = separator
        self._rows = rows
        self._decimal_marks: dict[int, tuple[str, int]] = {}
        header = next((row for row in rows if filled_width(row.cells)), None)
        if header is None:
            raise InputError(f"{input_name(path)}: the table is empty. It needs a header row.")
        self.header_line = header.line
        self.columns = name_columns(header.cells, expected)
        name, count = Counter(self.columns).most_common(1)[0]
        if count > 1:
            problem = f"are named {name!r}" if name else "have no name"
            raise self.error(header.line, f"{count} columns {problem}. Give each its own name.")

    def __iter__(self) -> Iterator[TextRow]:
        """The rows that are not empty, each with one cell for each column."""
        return map(self.fit, self.unfitted())

    def unfitted(self) -> Iterator[TextRow]:
        return (row for row in self._rows if any(map(str.strip, row.cells)))

    def error(self, line: int, message: str) -> InputError:
        return line_error(self.path, line, message)

    def number(self, row: TextRow, column: int) -> float:
        """A cell as a finite number, with a decimal point or comma and any currency sign."""
        where = f"in column {self.columns[column]!r},"
        try:
            value, mark = parse_numeral(row.cells[column])
        except InputError as error:
            raise self.error(row.line, f"{where} {error}") from None
        if mark:
            # Beside 2,5, the cell 1.234 probably means 1234, which is not how it was read.
            first_mark, first_line = self._decimal_marks.setdefault(column, (mark, row.line))
            if mark != first_mark:
                raise self.error(
                    row.line,
                    f"{where} the decimal mark is {mark!r} here but {first_mark!r} on line "
                    f"{first_line}. Use one mark, and no thousands separators.",
                )
        return value

    def fit(self, row: TextRow) -> TextRow:
        """Drop blank cells past the last column, and add those that a workbook leaves out."""
        width = len(self.columns)
        if len(row.cells) == width:
            return row
        too_short = len(row.cells) < width and self.separator is not None
        if too_short or filled_width(row.cells) > width:
            raise self.error(
                row.line,
                f"this row has {len(row.cells)} cell(s), but the header on line "
                f"{self.header_line} has {width}. Give each column one cell, quote any cell "
                "that holds a separator, and remove any notes above or below the table.",
            )
        return TextRow(row.line, (row.cells + [""] * width)[:width])


def read_table(
    path: Path, expected: Collection[str] = (), options: ReadOptions = DEFAULTS
) -> Table:
    """Open a table. Cells stay the text that they were.

    `expected` names the columns that the caller looks for. They find the header under a
    title, and match it in any letter case. It is for the caller to say which are required.
    """
    if format_suffix(path) == ".xlsx":
        return read_workbook(path, expected)
    csv.field_size_limit(_LONGEST_CELL)
    lines, *trials = tee(read_lines(path, options.encoding), 1 + len(_SEPARATORS))
    headers: dict[str, Header] = {}
    for separator, trial in zip(_SEPARATORS, trials, strict=True):
        head = list(islice(csv.reader(trial, delimiter=separator), _HEAD_ROWS))
        headers[separator] = find_header(head, expected)
    separator = max(headers, key=headers.__getitem__)
    rows = _split(path, lines, separator)
    return Table(path, islice(rows, headers[separator].position, None), expected, separator)


def read_workbook(path: Path, expected: Collection[str] = ()) -> Table:
    """Open the one sheet that has data, or the one with the most expected names."""
    matches: dict[str, int] = {}
    rows: dict[str, Iterator[TextRow]] = {}
    for name, sheet in read_sheets(path).items():
        head = list(islice(sheet, _HEAD_ROWS))
        # An empty cell at the end is how a lone cell is known for a title.
        header = find_header([[*cells, ""] for cells in head], expected)
        if header.width:
            numbered = map(TextRow._make, enumerate(chain(head, sheet), start=1))
            matches[name], rows[name] = header.matches, islice(numbered, header.position, None)
    best = [name for name in matches if matches[name] == max(matches.values())]
    if len(best) > 1:
        raise InputError(
            f"{input_name(path)}: the sheets {', '.join(map(repr, best))} all hold data. "
            "Hide the others, or save the one you mean by itself."
        )
    return Table(path, rows[best[0]] if best else iter(()), expected, separator=None)


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[TextRow]:
    # Without `strict`, a quote that is never closed swallows the rest of the file.
    reader = csv.reader(lines, delimiter=separator, strict=True)
    line = 1
    try:
        for cells in reader:
            yield TextRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        message = 'a quoted cell does not end properly. Close it, and write a quote inside as "".'
        raise line_error(path, line, message) from error
