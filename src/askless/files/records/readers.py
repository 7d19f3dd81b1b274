"""Stream the records of a file, a folder or standard input, each as a mapping."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from askless.errors import InputError, require
from askless.files.options import DEFAULTS, Format, ReadOptions
from askless.files.records.documents import document_source
from askless.files.records.json_records import json_source
from askless.files.records.sources import Fields, Record, Source, Unread
from askless.files.sheets.tables import (
    EmptyTableError,
    TextRow,
    TextTable,
    read_table,
    read_workbook,
)
from askless.files.streams import STANDARD_STREAM, check_encoding, format_suffix, input_name
from askless.files.values import escaped

_SUFFIXES = {f".{each}": each for each in Format if each is not Format.TEXT} | {
    ".ndjson": Format.JSONL,
    ".jl": Format.JSONL,
    ".pq": Format.PARQUET,
}


def format_of(path: Path) -> Format | None:
    return _SUFFIXES.get(format_suffix(path))


def read_items(path: Path, options: ReadOptions = DEFAULTS) -> Iterator[Fields]:
    """An input's records as checks see them."""
    return items_of(read_records(path, options))


def items_of(source: Source) -> Iterator[Fields]:
    for record in source.records:
        if record.unread:
            raise record.unread.error
        yield record.fields


def read_records(path: Path, options: ReadOptions = DEFAULTS) -> Source:
    """Open a file, a folder of text files, or standard input for `-`.

    Without a `format`, a file's suffix gives it, and standard input is JSON Lines.
    """
    format = options.format
    if path == STANDARD_STREAM:
        format = format or Format.JSONL
    elif path.is_dir():
        if format not in (None, Format.TEXT):
            raise InputError(f"{path} is a folder, which is read as text files. Drop --format.")
        return document_source(path, options.encoding)
    elif not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")

    match format := format or format_of(path):
        case Format.JSONL | Format.JSON:
            return json_source(path, options.encoding, format)
        case Format.CSV | Format.TSV:
            try:
                return _table_source(read_table(path, options=options), format)
            except EmptyTableError:  # As askless writes where no record told it the columns.
                return Source(input_name(path), format, iter(()), dict, [])
        case Format.XLSX:
            return _table_source(read_workbook(path, sheet=options.sheet), format)
        case Format.PARQUET:
            return _parquet_source(path)
        case Format.TEXT:
            raise InputError(f"--format text is for a folder of documents, and {path} is none.")
        case _:
            formats = ", ".join(dict.fromkeys(_SUFFIXES.values()))
            raise InputError(f"{path}: its suffix names no format. Give --format: {formats}.")


def check_text(path: Path, options: ReadOptions, *, sets_aside: bool) -> None:
    """Refuse a file that is in another encoding now, and not after some records are paid for.

    Where the encoding is beyond doubt, a bad byte spoils one record, which a job `sets_aside`.
    """
    format = options.format or format_of(path)
    if path.is_dir() or format is Format.XLSX:
        for record in read_records(path, options).records:
            if record.unread and not sets_aside:
                raise record.unread.error
    elif format is not Format.PARQUET:
        is_certain = options.encoding or format in (Format.JSONL, Format.JSON)
        if not (is_certain and sets_aside):
            check_encoding(path, options.encoding)


class _RowWithRepeats(Fields):
    """Asked for a heading that several columns have, it refuses to choose among them."""

    def __missing__(self, name: str) -> Any:
        if f"{name}_1" in self and f"{name}_2" in self:
            raise InputError(f'Several columns are named "{name}". Read "{name}_1", and so on.')
        raise KeyError(name)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


def _table_source(table: TextTable, format: Format) -> Source:
    mapping = _RowWithRepeats if table.headings else dict

    def fields(row: TextRow) -> Fields:
        return mapping(zip(table.columns, row.cells, strict=True))

    def record(row: TextRow) -> Record:
        try:
            row, unread = table.fit(row), None
        except InputError as error:
            unread = Unread(error, escaped((table.separator or ",").join(row.cells)))
            row = TextRow(row.line, [""] * len(table.columns))
        return Record("line", row.line, fields(row), row, unread)

    return Source(
        input_name(table.path),
        format,
        map(record, table.unfitted()),
        fields,
        table.columns,
        table.separator,
        quoting=table.quoting,
        headings=table.headings,
    )


def _parquet_source(path: Path) -> Source:
    parquet = require("askless.files.records.parquet_reader", "files")
    schema, rows = parquet.read_rows(path)
    records = (Record("row", number, *row) for number, row in enumerate(rows, start=1))
    restore = parquet.ArrowRow.fields
    return Source(input_name(path), Format.PARQUET, records, restore, schema.names, schema=schema)
