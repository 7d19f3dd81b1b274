"""The one reader of tables that people save: CSV, TSV and xlsx."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, starmap
from pathlib import Path

from askless.errors import InputError, warn
from askless.files.delimited import TextRow as TextRow
from askless.files.delimited import read_cells, split_rows, tsv_quoting
from askless.files.headers import filled_width, find_header, name_columns
from askless.files.numerals import decimal_mark, may_be_thousands, parse_numeral
from askless.files.options import TABLE_OPTIONS, Format, Quotes, ReadOptions
from askless.files.spelling import Ambiguous
from askless.files.streams import ENCODING_FIX, format_suffix, input_name, line_error, read_lines
from askless.files.totals import is_total
from askless.files.values import is_unicode
from askless.files.workbooks import read_sheets

_SEPARATORS = "\t;,"  # A tie goes to the one that is rarer inside a cell.
_HEAD_ROWS = 30
_HEAD_CHARACTERS = 1 << 20


class EmptyTableError(InputError):
    """There is not even a header."""


class Table:
    """Named columns over rows of text. The rows stream, so they can be read once."""

    def __init__(
        self,
        path: Path,
        rows: Iterator[TextRow],
        expected: Collection[str],
        separator: str | None = None,
        quoting: Quotes | None = None,
        survey: Callable[[], Iterable[list[str]]] = list,
    ) -> None:
        """`rows` starts at the header. A workbook has no `separator`.

        `survey` gives rows afresh, in which to look for decimal commas.
        """
        self.path = path
        self.separator = separator
        self.quoting = quoting
        self._rows = rows
        self._survey = survey
        self.may_have_total = True
        """Unset it where blanks are usual, and a total would be refused or do no harm."""
        self._may_have_thousands = True
        self._decimal_marks: dict[int, tuple[str, int]] = {}
        header = next((row for row in rows if filled_width(row.cells)), None)
        if header is None:
            raise EmptyTableError(f"{input_name(path)}: the table is empty. It needs a header row.")
        self._check_text(header)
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
        before = last = None
        for row in self._rows:
            if any(map(str.strip, row.cells)):
                if row.text and "." in row.text and self._may_have_thousands:
                    self._mark_ambiguous(row.cells)
                before, last = last, row
                yield row
        if self.may_have_total and before and last and is_total(last.cells, before.cells):
            warn(
                f"{input_name(self.path)}, line {last.line}: this last row looks like a total, "
                "but it is read like any other. If it is a total, remove it."
            )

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
        self._check_text(row)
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

    def _check_text(self, row: TextRow) -> None:
        if row.text and not is_unicode(row.text):
            raise self.error(
                row.line, f"this is not utf-8 text, or text in the encoding chosen. {ENCODING_FIX}"
            )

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
        for cells in self._survey():
            for at, cell in enumerate(cells):
                is_news = any(mark in cell and at not in found[mark] for mark in found)
                if is_news and (mark := decimal_mark(cell)):
                    found[mark].add(at)
        return found[","], found["."]


def read_table(
    path: Path, expected: Collection[str] = (), options: ReadOptions | None = None
) -> Table:
    """Open a table. Cells stay the text that they were.

    `expected` names the columns that the caller looks for. They find the header under a
    title, and match it in any letter case. It is for the caller to say which are required.
    """
    options = options or TABLE_OPTIONS.get()
    if not options.format and format_suffix(path) == ".xlsx":
        return read_workbook(path, expected)
    # A byte that cannot be decoded spoils only its own row.
    lines = read_lines(path, options.encoding, "surrogateescape")
    head = _take_head(lines)
    quotings: dict[str, Quotes | None] = dict.fromkeys(_SEPARATORS, options.quoting)
    is_tsv = (
        options.format is Format.TSV or format_suffix(path) == ".tsv" or "\t" in "".join(head[:1])
    )
    if is_tsv and not options.quoting:
        quotings["\t"] = tsv_quoting(head)
    headers = {
        each: find_header([*islice(read_cells(head, each, quoting), _HEAD_ROWS)], expected)
        for each, quoting in quotings.items()
    }
    separator = max(headers, key=headers.__getitem__)
    quoting = quotings[separator]

    def survey() -> Iterator[list[str]]:
        # Semicolons suggest decimal commas, which makes it worth reading a long file twice.
        is_whole = sum(map(len, head)) < _HEAD_CHARACTERS
        if separator == ";" and not is_whole and path.is_file():
            return read_cells(read_lines(path, options.encoding, "replace"), separator, quoting)
        return read_cells(head, separator, quoting)

    wary = separator == "\t" and not options.quoting and (is_tsv or headers["\t"].width > 1)
    rows = split_rows(path, chain(head, lines), separator, quoting, wary=wary)
    rows = islice(rows, headers[separator].position, None)
    return Table(path, rows, expected, separator, quoting, survey)


def read_workbook(path: Path, expected: Collection[str] = (), *, formatted: bool = False) -> Table:
    """Open the one sheet that has data, or the one with the most expected names."""
    matches: dict[str, int] = {}
    rows: dict[str, Iterator[TextRow]] = {}
    for name, sheet in read_sheets(path, formatted=formatted).items():
        head = list(islice(sheet, _HEAD_ROWS))
        # An empty cell at the end is how a lone cell is known for a title.
        header = find_header([[*cells, ""] for cells in head], expected)
        if header.width:
            numbered = starmap(TextRow, enumerate(chain(head, sheet), start=1))
            matches[name], rows[name] = header.matches, islice(numbered, header.position, None)
    best = [name for name in matches if matches[name] == max(matches.values())]
    if len(best) > 1:
        raise InputError(
            f"{input_name(path)}: the sheets {', '.join(map(repr, best))} all hold data. "
            "Hide the others, or save the one you mean by itself."
        )
    return Table(path, rows[best[0]] if best else iter(()), expected)


def _take_head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size >= _HEAD_CHARACTERS and len(head) >= _HEAD_ROWS:
            break
    return head
