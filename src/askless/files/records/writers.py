"""Write records again as they came, with any fields that askless adds after their own."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

from askless.errors import InputError, require, warn
from askless.files.options import Format, Quotes
from askless.files.records.readers import format_of
from askless.files.records.sources import Record, Source
from askless.files.records.workbook_writer import SheetFullError, check_fits, write_sheet
from askless.files.values import escaped, exact_json, free_names, inert, is_unicode, to_cell

_NEAREST = {Format.XLSX: Format.CSV, Format.JSON: Format.JSONL}
_NEWLINE = ord("\n")
_BREAKS_TO_SPACES = str.maketrans("\t\r\n", "   ")

Write = Callable[[Record, Sequence[object]], None]
"""Takes a record, and a value for each added field."""


@dataclass(frozen=True)
class Layout:
    """What an output's format needs to know before its first record."""

    format: Format
    """JSON means one array."""
    columns: list[str] | None = None
    separator: str = ","
    quoting: Quotes = Quotes.CSV
    schema: Any = None
    is_final: bool = True
    """If not, the records that are written will settle the columns or their types."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """What to write above a column, where that is not its name."""
    own_names: frozenset[str] = frozenset()
    """The columns whose headings come from delimited text, and so pass unchanged."""


def output_format(path: Path, source: Source) -> Format:
    """The format that the suffix names, or else the nearest to the input's."""
    nearest = source.format and _NEAREST.get(source.format, source.format)
    return format_of(path) or nearest or Format.JSONL


def layout_for(format: Format, sources: Iterable[Source], *, scan: bool) -> Layout:
    """The layout that holds the records of all the `sources`. Only `scan` lets it read them."""
    if format is Format.JSONL:
        return Layout(format)
    if format is Format.JSON:
        return Layout(format if all(each.format is format for each in sources) else Format.JSONL)
    if format is Format.PARQUET:
        schema, is_final = _parquet_writer().schema_for(sources, scan=scan)
        return Layout(format, schema=schema, is_final=is_final)
    return _table_layout(format, sources, scan)


def write_records(
    stream: BinaryIO, layout: Layout, added: Sequence[str] = ()
) -> AbstractContextManager[Callable[[Source], Write]]:
    """Gives a writer for each source in turn. An `added` name that is taken gets a number."""
    if layout.format is Format.JSONL:
        return nullcontext(partial(_json_lines, stream.write, added))
    if layout.format is Format.JSON:
        return _json_array(stream, added)
    if layout.format is Format.PARQUET:
        return _parquet(stream, layout, added)
    if layout.format is Format.XLSX:
        return _workbook(stream, layout, added)
    return nullcontext(_Delimited(stream, layout, added).writer_for)


def _json_lines(write: Callable[[bytes], object], added: Sequence[str], source: Source) -> Write:
    is_json = source.format in (Format.JSONL, Format.JSON)

    def copy(record: Record, values: Sequence[object]) -> None:
        line = record.original
        write(line if line[-1] == _NEWLINE else line + b"\n")

    def extend(record: Record, values: Sequence[object]) -> None:
        own = source.restore(record.original)
        line = record.original if is_json else exact_json(own)
        if added:
            # Splicing leaves the record's own spacing, escapes and digits alone.
            names = added if own.keys().isdisjoint(added) else free_names(added, own)
            more = exact_json(dict(zip(names, values, strict=True)))
            line = line.rstrip()[:-1] + (b"," if own else b"") + more[1:]
        write(line + b"\n")

    return copy if is_json and not added else extend


@contextmanager
def _json_array(stream: BinaryIO, added: Sequence[str]) -> Iterator[Callable[[Source], Write]]:
    before = b"\n"

    def write(line: bytes) -> None:
        nonlocal before
        stream.write(before + line.rstrip())
        before = b",\n"

    stream.write(b"[")
    yield partial(_json_lines, write, added)
    stream.write(b"\n]\n")


def _table_layout(format: Format, sources: Iterable[Source], scan: bool) -> Layout:
    columns: dict[str, None] = {}
    headings: dict[str, str] = {}
    own_names: set[str] = set()
    separators, quotings, is_final = set(), set(), True
    for source in sources:
        headings |= source.headings
        own_names.update(source.columns or () if source.separator else ())
        columns |= dict.fromkeys(source.columns or ())
        if scan and (source.columns is None or format is Format.XLSX):
            for record in source.records:
                columns |= dict.fromkeys(record.fields)
                if (
                    format is Format.XLSX
                ):  # Found later, it would stop a run that has been paid for.
                    with _fitting_a_sheet(source, record):
                        check_fits(record.fields.values())
        is_final &= scan or source.columns is not None
        if format is source.format and source.separator and len(source.columns or ()) > 1:
            separators.add(source.separator)
        quotings.add(source.quoting if source.separator == "\t" else Quotes.CSV)
    usual = "\t" if format is Format.TSV else ","
    separator = separators.pop() if len(separators) == 1 else usual
    is_plain = separator == "\t" and quotings - {None} == {Quotes.NONE}
    quoting = Quotes.NONE if is_plain else Quotes.CSV
    return Layout(
        format, [*columns], separator, quoting, None, is_final, headings, frozenset(own_names)
    )


class _Columns:
    """Puts records under a table's header, which it gives to `write_header` once it is known."""

    def __init__(
        self, layout: Layout, added: Sequence[str], write_header: Callable[[list[str]], None]
    ) -> None:
        self._added, self._write_header = added, write_header
        self._columns: dict[str, None] | None = None
        if layout.is_final and (layout.columns or added):
            self._settle(layout.columns or [])

    def values(self, source: Source, record: Record) -> list[object]:
        fields = source.restore(record.original)
        columns = self._settle(list(fields)) if self._columns is None else self._columns
        if new := fields.keys() - columns.keys():
            raise InputError(
                f"{source.name}, {record.position}: the field {min(new)!r} has no column, "
                "because the first record written lacks it. Write .jsonl or .parquet."
            )
        return [dict.get(fields, name) for name in columns]

    def _settle(self, columns: list[str]) -> dict[str, None]:
        self._write_header([*columns, *free_names(self._added, columns)])
        self._columns = dict.fromkeys(columns)
        return self._columns


class _Delimited:
    """Cells that were delimited text pass unchanged. No other text becomes a formula."""

    def __init__(self, stream: BinaryIO, layout: Layout, added: Sequence[str]) -> None:
        self._stream, self._layout = stream, layout
        self._csv = csv.writer(self, delimiter=layout.separator)
        self._has_escaped = False
        self._columns = _Columns(layout, added, self._write_header)

    def writer_for(self, source: Source) -> Write:
        # Quotes in TSV may or may not be text, so the safe thing is to leave them as they are.
        can_copy = (
            source.separator == self._layout.separator == "\t"
            and source.columns == self._layout.columns
            and source.quoting in (None, self._layout.quoting)
        )
        return partial(self._copy if can_copy else self._convert, source)

    def write(self, row: str) -> str:
        """Takes rows from `csv`, which must think they end in CRLF to quote a lone CR in a cell."""
        return row[:-2]

    def _copy(self, source: Source, record: Record, values: Sequence[object]) -> None:
        if (text := getattr(record.original, "text", None)) is None:
            self._convert(source, record, values)
        else:
            more = self._join(["", *map(_safe_cell, values)]) if values else ""
            self._write_line(text.rstrip("\r\n") + more)

    def _convert(self, source: Source, record: Record, values: Sequence[object]) -> None:
        own = map(to_cell if source.separator else _safe_cell, self._columns.values(source, record))
        self._write_line(self._join([*own, *map(_safe_cell, values)]))

    def _write_header(self, names: list[str]) -> None:
        headings, own = self._layout.headings, self._layout.own_names
        cells = [(str if name in own else inert)(headings.get(name, name)) for name in names]
        self._write_line(self._join(cells))

    def _join(self, cells: Sequence[str]) -> str:
        if self._layout.quoting is Quotes.NONE:  # Only an added field can hold a break.
            return "\t".join(cell.translate(_BREAKS_TO_SPACES) for cell in cells)
        return str(self._csv.writerow(cells))

    def _write_line(self, line: str) -> None:
        if not is_unicode(line):
            if not self._has_escaped:
                warn(r"Text that is not valid Unicode is written as its escape, such as \ud83d.")
            line, self._has_escaped = escaped(line), True
        self._stream.write(f"{line}\n".encode())


def _safe_cell(value: object) -> str:
    return inert(value) if isinstance(value, str) else to_cell(value)


@contextmanager
def _fitting_a_sheet(source: Source, record: Record) -> Iterator[None]:
    try:
        yield
    except SheetFullError as limit:
        place = f"{source.name}, {record.position}"
        raise InputError(f"{place} does not fit, since {limit}. Write .csv.") from None


@contextmanager
def _workbook(
    stream: BinaryIO, layout: Layout, added: Sequence[str]
) -> Iterator[Callable[[Source], Write]]:
    def write_header(names: list[str]) -> None:
        append([layout.headings.get(name, name) for name in names])

    def write(source: Source, record: Record, values: Sequence[object]) -> None:
        with _fitting_a_sheet(source, record):
            append([*columns.values(source, record), *values])

    with write_sheet(stream) as append:
        columns = _Columns(layout, added, write_header)
        yield lambda source: partial(write, source)


@contextmanager
def _parquet(
    stream: BinaryIO, layout: Layout, added: Sequence[str]
) -> Iterator[Callable[[Source], Write]]:
    def write(source: Source, record: Record, values: Sequence[object]) -> None:
        row = record.original if source.schema is not None else source.restore(record.original)
        append(row, [*map(to_cell, values)])

    parquet = _parquet_writer()
    write_rows = parquet.write_rows if layout.is_final else parquet.write_rows_later
    with write_rows(stream, layout.schema, added) as append:
        yield lambda source: partial(write, source)


def _parquet_writer() -> ModuleType:
    return require("askless.files.records.parquet_writer", "files")
