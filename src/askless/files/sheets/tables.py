"""The one reader of tables that people save: CSV, TSV and xlsx."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, starmap
from pathlib import Path

from askless.errors import InputError, suggest, warn
from askless.files.options import TABLE_OPTIONS, Format, Quotes, ReadOptions
from askless.files.sheets.delimited import TextRow as TextRow
from askless.files.sheets.delimited import read_cells, split_rows, tsv_quoting
from askless.files.sheets.headers import (
    filled_width,
    find_header,
    first_rows,
    name_columns,
    number_repeats,
)
from askless.files.sheets.numerals import decimal_mark, may_be_thousands, parse_numeral
from askless.files.sheets.spelling import Ambiguous
from askless.files.sheets.totals import adds_up, looks_like_total
from askless.files.sheets.workbooks import read_sheets
from askless.files.streams import encoding_error, format_suffix, input_name, line_error, read_lines
from askless.files.values import is_unicode

_SEPARATORS = "\t;,"  # A tie goes to the one that is rarer inside a cell.
_HEAD_LINES = 30
_HEAD_CHARACTERS = 1 << 20


class EmptyTableError(InputError):
    """There is not even a header."""


class TextTable:
    """Named columns over rows of text. The rows stream, so they can be read once."""

    def __init__(
        self,
        path: Path,
        rows: Iterator[TextRow],
        expected: Collection[str],
        separator: str | None = None,
        quoting: Quotes | None = None,
        again: Callable[[bool], Iterable[list[str]]] = lambda whole: [],
        encoding: str = "utf-8",
    ) -> None:
        """`rows` starts at the header. A workbook has no `separator`.

        `again` gives the rows below the header afresh: the first ones, or if it can the whole lot.
        """
        self.path = path
        self.separator = separator
        self.quoting = quoting
        self._again, self._encoding = again, encoding
        self.may_have_total = True
        """Unset it where blanks are usual, and a total would be refused or do no harm."""
        self._may_have_thousands = True
        self._decimal_marks: dict[int, tuple[str, int]] = {}
        self._rows = (row for row in rows if any(map(str.strip, row.cells)))
        if (header := next(self._rows, None)) is None:
            raise EmptyTableError(f"{input_name(path)}: the table is empty. It needs a header row.")
        self._check_text(header)
        self.header_line = header.line
        names = name_columns(header.cells, expected)
        self._width = len(names)
        self._margins = {at for at, name in enumerate(names) if not name}
        """Columns with no heading and nothing in them, as beside a table that starts at C3."""
        for cells in again(True) if self._margins else ():
            self._margins -= {at for at in self._margins if "".join(cells[at : at + 1]).strip()}
            if not self._margins:
                break
        names = self._without_margins(names)
        self.columns = number_repeats(names)
        self.headings = {
            new: old for new, old in zip(self.columns, names, strict=True) if new != old
        }
        """For each column that was numbered, the heading that it shares."""
        for name in set(expected) & set(self.headings.values()):
            problem = f"{names.count(name)} columns are named {name!r}"
            raise self.error(header.line, f"{problem}. Give each its own name.")

    def __iter__(self) -> Iterator[TextRow]:
        """The rows that are not empty, each with one cell for each column."""
        return map(self.fit, self.unfitted())

    def unfitted(self) -> Iterator[TextRow]:
        before = last = None
        for row in self._rows:
            if row.text and "." in row.text and self._may_have_thousands:
                self._mark_ambiguous(row.cells)
            if last:
                yield last
            before, last = last, row
        if last and not (self.may_have_total and before and self._is_total(last, before)):
            yield last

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
        """Drop blank cells beside the table, and add those that a workbook leaves out."""
        self._check_text(row)
        width, cells = self._width, row.cells
        if len(cells) == width and not self._margins:
            return row
        too_short = len(cells) < width and self.separator is not None
        cells = (cells + [""] * width)[:width]
        is_beside = filled_width(row.cells) > width or any(
            cells[at].strip() for at in self._margins
        )
        if too_short or is_beside:
            raise self.error(
                row.line,
                f"this row has {len(row.cells)} cell(s), but the header on line "
                f"{self.header_line} has {len(self.columns)}. Give each column one cell, quote any "
                "cell that holds a separator, and remove any notes above or below the table.",
            )
        return TextRow(row.line, self._without_margins(cells))

    def _without_margins(self, cells: list[str]) -> list[str]:
        return [cell for at, cell in enumerate(cells) if at not in self._margins]

    def _is_total(self, last: TextRow, before: TextRow) -> bool:
        if not looks_like_total(last.cells, before.cells):
            return False
        place = f"{input_name(self.path)}, line {last.line}: this last row"
        if is_total := adds_up(last.cells, self._again(True)):
            warn(f"{place} is the total of those above, so it is left out.")
        else:
            warn(f"{place} looks like a total, but does not add up. It is read like any other.")
        return is_total

    def _check_text(self, row: TextRow) -> None:
        if row.text and not is_unicode(row.text):
            raise encoding_error(self.path, row.line, self._encoding)

    def _mark_ambiguous(self, cells: list[str]) -> None:
        for at, cell in enumerate(cells):
            if may_be_thousands(cell) and self._is_in_doubt(at):
                cells[at] = Ambiguous(cell)

    def _is_in_doubt(self, column: int) -> bool:
        """Whether the table has decimal commas, and the column is not plainly without them."""
        commas, points = self._columns_by_mark
        self._may_have_thousands = bool(commas)
        return column in commas or (bool(commas) and column not in points)

    @cached_property
    def _columns_by_mark(self) -> tuple[set[int], set[int]]:
        found: dict[str, set[int]] = {",": set(), ".": set()}
        # Semicolons suggest decimal commas, which makes it worth reading a long file twice.
        for cells in self._again(self.separator == ";"):
            for at, cell in enumerate(cells):
                is_news = any(mark in cell and at not in found[mark] for mark in found)
                if is_news and (mark := decimal_mark(cell)):
                    found[mark].add(at)
        return found[","], found["."]


def read_table(
    path: Path, expected: Collection[str] = (), options: ReadOptions | None = None
) -> TextTable:
    """Open a table. Cells stay the text that they were.

    `expected` names the columns that the caller looks for. They find the header under a
    title, and match it in any letter case. It is for the caller to say which are required.
    """
    options = options or TABLE_OPTIONS.get()
    if not options.format and format_suffix(path) == ".xlsx":
        return read_workbook(path, expected, options.sheet)
    # If the encoding was given, a byte that cannot be decoded spoils only its own row.
    lines = read_lines(path, options.encoding, "surrogateescape" if options.encoding else "strict")
    head = _take_head(lines)
    quotings: dict[str, Quotes | None] = dict.fromkeys(_SEPARATORS, options.quoting)
    is_tsv = (
        options.format is Format.TSV or format_suffix(path) == ".tsv" or "\t" in "".join(head[:1])
    )
    if is_tsv and not options.quoting:
        quotings["\t"] = tsv_quoting(head)
    headers = {
        each: find_header(first_rows(read_cells(head, each, quoting, spaced=True)), expected)
        for each, quoting in quotings.items()
    }
    separator = max(headers, key=headers.__getitem__)
    quoting, position = quotings[separator], headers[separator].position

    def again(whole: bool) -> Iterator[list[str]]:
        is_long = whole and sum(map(len, head)) >= _HEAD_CHARACTERS and path.is_file()
        text = read_lines(path, options.encoding, "replace") if is_long else head
        return islice(read_cells(text, separator, quoting, spaced=True), position + 1, None)

    wary = separator == "\t" and not options.quoting and (is_tsv or headers["\t"].width > 1)
    header: list[str] = next(islice(read_cells(head, separator, quoting), position, None), [])
    rows = split_rows(path, chain(head, lines), separator, quoting, wary=wary, header=header)
    rows = islice(rows, position, None)
    return TextTable(path, rows, expected, separator, quoting, again, options.encoding or "utf-8")


def read_workbook(
    path: Path, expected: Collection[str] = (), sheet: str | None = None
) -> TextTable:
    """Open the named sheet, the one visible sheet that has data, or that with most `expected`."""
    sheets = read_sheets(path)
    names = [name for name, each in sheets.items() if each.is_visible]
    if sheet is not None and not (expected and len(sheets) == 1):  # It may be for another table.
        names = [name for name in sheets if name.strip().casefold() == sheet.strip().casefold()]
        if not names:
            raise InputError(f'{input_name(path)} has no sheet "{sheet}". {suggest(sheet, sheets)}')
    # An empty cell at the end is how a lone cell is known for a title.
    heads = {name: [[*row, ""] for row in first_rows(sheets[name].rows())] for name in names}
    headers = {name: find_header(head, expected) for name, head in heads.items()}
    matches = {name: header.matches for name, header in headers.items() if header.width}
    best = [name for name in matches if matches[name] == max(matches.values())]
    if len(best) > 1:
        raise InputError(
            f"{input_name(path)}: the sheets {', '.join(map(repr, best))} all hold data. "
            "Choose one with --sheet."
        )
    if not best:
        return TextTable(path, iter(()), expected)
    rows, position = sheets[best[0]].rows, headers[best[0]].position
    numbered = islice(starmap(TextRow, enumerate(rows(), start=1)), position, None)
    return TextTable(path, numbered, expected, again=lambda _: islice(rows(), position + 1, None))


def _take_head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size >= _HEAD_CHARACTERS and len(head) >= _HEAD_LINES:
            break
    return head
