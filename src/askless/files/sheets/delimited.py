"""Split lines of text into rows of cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from askless.files.options import Quotes
from askless.files.streams import LONGEST_RECORD, line_error

_QUOTES_AS_TEXT = "If quotes are ordinary text in this file, give --quoting none."


class TextRow(NamedTuple):
    line: int
    cells: list[str]
    text: str | None = None
    """The row as the file spells it, if those are the cells."""


def read_cells(
    lines: Iterable[str],
    separator: str,
    quoting: Quotes | None,
    *,
    strict: bool = False,
    spaced: bool = False,
) -> Iterator[list[str]]:
    csv.field_size_limit(max(LONGEST_RECORD, csv.field_size_limit()))
    quotechar = None if quoting is Quotes.NONE else '"'
    return csv.reader(
        lines, delimiter=separator, quotechar=quotechar, strict=strict, skipinitialspace=spaced
    )


def tsv_quoting(lines: Sequence[str]) -> Quotes | None:
    """What quotes mean in some tab-separated lines, or None if there are none.

    They are text if each line is a whole row, and no writer of CSV would have put them so.
    """
    quoted = [line for line in lines if '"' in line]
    if not quoted:
        return None
    if len({line.count("\t") for line in lines if line.strip()}) > 1:
        return Quotes.CSV
    try:
        rows = list(read_cells(quoted, "\t", Quotes.CSV, strict=True))
    except csv.Error:
        return Quotes.NONE
    is_bare = any('"' in cell and cell[0] != '"' for line in quoted for cell in line.split("\t"))
    return Quotes.NONE if is_bare and len(rows) == len(quoted) else Quotes.CSV


def split_rows(
    path: Path,
    lines: Iterable[str],
    separator: str,
    quoting: Quotes | None,
    *,
    wary: bool,
    header: Sequence[str],
) -> Iterator[TextRow]:
    """Each row with its line. If `wary`, refuse a quoted cell that could as well be many rows.

    Spaces that the `header` has around its separators are no part of any cell.
    """
    names = [name for name in header if name.strip()]
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    aligned = spaced and any(name.endswith(" ") for name in names[:-1])
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for each in lines:
            taken.append(each)
            yield each

    line = 1
    try:
        # Without `strict`, a quote that is never closed swallows the rest of the file.
        for cells in read_cells(noted(), separator, quoting, strict=True, spaced=spaced):
            if wary and len(taken) > 1 and _are_rows(taken, separator):
                raise line_error(
                    path,
                    line,
                    f"quotes join {len(taken)} lines that could each be a row. "
                    f"{_QUOTES_AS_TEXT} If they enclose one cell, give --quoting csv.",
                )
            yield TextRow(
                line, [cell.rstrip(" ") for cell in cells] if aligned else cells, "".join(taken)
            )
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        message = 'a quoted cell does not end properly. Close it, and write a quote inside as "".'
        raise line_error(path, line, f"{message} {_QUOTES_AS_TEXT}") from error


def _are_rows(lines: list[str], separator: str) -> bool:
    counts = {line.count(separator) for line in lines if line.strip()}
    cells = next(read_cells(lines, separator, Quotes.CSV))
    return len(counts) == 1 and counts.pop() >= len(cells) - 1
