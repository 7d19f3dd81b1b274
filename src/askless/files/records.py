"""Stream the records of a file, a folder or standard input, each as a mapping."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from askless.errors import InputError
from askless.files import parquet
from askless.files.options import DEFAULTS
from askless.files.options import Format as Format
from askless.files.options import ReadOptions as ReadOptions
from askless.files.streams import (
    STANDARD_STREAM,
    detect_encoding,
    format_suffix,
    input_name,
    line_error,
    open_input,
    open_utf8,
)
from askless.files.tables import Table, TextRow, read_table, read_workbook

Fields = dict[str, Any]

_decode_object = msgspec.json.Decoder(Fields).decode


_SUFFIXES = {f".{each}": each for each in Format} | {
    ".ndjson": Format.JSONL,
    ".json": Format.JSONL,
    ".pq": Format.PARQUET,
}


class Unread(NamedTuple):
    """Why a part of the input is not a record, and what it holds."""

    error: InputError
    text: str


class Record(msgspec.Struct, gc=False):
    unit: str
    number: int | str
    fields: Fields
    """What checks see, and are free to change."""
    original: Any
    """What was read, in its format's own terms, out of the checks' reach."""
    unread: Unread | None = None
    """If set, the record is a blank that holds the place of what could not be read."""

    @property
    def position(self) -> str:
        """Where to find it in the input, such as "line 3"."""
        return f"{self.unit} {self.number}"


@dataclass(frozen=True)
class Source:
    """An open input: its records, to be read once, and what it takes to write them again."""

    name: str
    format: Format | None
    """None for a folder."""
    records: Iterator[Record]
    restore: Callable[[Any], Fields]
    """Gives the fields of a record's `original`, as they were before any check saw them."""
    columns: list[str] | None = None
    separator: str | None = None
    schema: Any = None


def format_of(path: Path) -> Format | None:
    return _SUFFIXES.get(format_suffix(path))


def read_items(path: Path, options: ReadOptions = DEFAULTS) -> Iterator[Fields]:
    """An input's records as checks see them."""
    return map(_fields, read_records(path, options).records)


def _fields(record: Record) -> Fields:
    if record.unread:
        raise record.unread.error
    return record.fields


def read_records(path: Path, options: ReadOptions = DEFAULTS) -> Source:
    """Open a file, a folder of text files, or standard input for `-`.

    Without a `format`, a file's suffix gives it, and standard input is JSON Lines.
    """
    format = options.format
    if path == STANDARD_STREAM:
        format = format or Format.JSONL
    elif path.is_dir():
        if format:
            raise InputError(f"{path} is a folder, which is read as text files. Drop --format.")
        return Source(str(path), None, _text_files(path), dict, columns=["path", "text"])
    elif not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")

    match format := format or format_of(path):
        case Format.JSONL:
            return Source(input_name(path), format, _json_lines(path, options.encoding), _parse)
        case Format.CSV | Format.TSV:
            return _table_source(read_table(path, options=options), format)
        case Format.XLSX:
            return _table_source(read_workbook(path), format)
        case Format.PARQUET:
            return _parquet_source(path)
        case _:
            raise InputError(
                f"{path}: its suffix names no format. Give --format: {', '.join(Format)}."
            )


def _json_lines(path: Path, encoding: str | None) -> Iterator[Record]:
    with open_utf8(path, encoding) as lines:
        for number, line in enumerate(lines, start=1):
            try:
                record = Record("line", number, _decode_object(line), line)
            except (ValueError, RecursionError):
                if not line.decode(errors="replace").strip():
                    continue
                record = _unusual_line(path, number, line)
            yield record


def _unusual_line(path: Path, number: int, line: bytes) -> Record:
    fix = "Each line must hold one JSON object, in braces."
    try:
        if isinstance(fields := json.loads(line.decode()), dict):
            return Record("line", number, fields, line)
        fault = "a record"
    except UnicodeDecodeError:
        fault, fix = "utf-8 text", "The line may be cut short. If not, give --encoding."
    except (ValueError, RecursionError) as error:
        fault = f"JSON ({getattr(error, 'msg', error)})"
    text = line.decode(errors="backslashreplace").rstrip("\r\n")
    unread = Unread(line_error(path, number, f"this is not {fault}. {fix}"), text)
    return Record("line", number, {}, b"{}", unread)


def _parse(line: bytes) -> Fields:
    try:
        return _decode_object(line)
    except ValueError:  # msgspec refuses the NaN and the lone surrogates that Python writes.
        return dict(json.loads(line))


def _table_source(table: Table, format: Format) -> Source:
    def fields(cells: list[str]) -> Fields:
        return dict(zip(table.columns, cells, strict=True))

    def record(row: TextRow) -> Record:
        try:
            cells, unread = table.fit(row).cells, None
        except InputError as error:
            cells = [""] * len(table.columns)
            unread = Unread(error, (table.separator or ",").join(row.cells))
        return Record("line", row.line, fields(cells), cells, unread)

    records = map(record, table.unfitted())
    return Source(input_name(table.path), format, records, fields, table.columns, table.separator)


def _parquet_source(path: Path) -> Source:
    schema, rows = parquet.read_rows(path)
    records = (
        Record("row", number, fields, row) for number, (fields, row) in enumerate(rows, start=1)
    )
    return Source(
        input_name(path),
        Format.PARQUET,
        records,
        parquet.ArrowRow.fields,
        schema.names,
        schema=schema,
    )


def _text_files(folder: Path) -> Iterator[Record]:
    for path in _visible_files(folder):
        with open_input(path) as stream:
            content = stream.read()
        try:
            text = content.decode(detect_encoding(content))
        except UnicodeDecodeError:
            text = None
        unread = None
        if text is None or "\0" in text:
            fix = "Move it out of the folder, or save it as UTF-8."
            text, unread = "", Unread(InputError(f"{path} is not text. {fix}"), "")
        fields = {"path": path.relative_to(folder).as_posix(), "text": text}
        yield Record("file", fields["path"], dict(fields), fields, unread)


def _visible_files(folder: Path) -> Iterator[Path]:
    """Unlike a glob, this holds one folder at a time, and fails at one that it cannot read."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _visible_files(path) if path.is_dir() else [path]
