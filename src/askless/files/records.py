"""Stream the records of a file, a folder or standard input, each as a mapping."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from askless.errors import InputError, require
from askless.files.options import DEFAULTS, Quotes
from askless.files.options import Format as Format
from askless.files.options import ReadOptions as ReadOptions
from askless.files.streams import (
    ENCODING_FIX,
    STANDARD_STREAM,
    choose_encoding,
    detect_encoding,
    format_suffix,
    input_name,
    line_error,
    open_input,
    open_utf8,
)
from askless.files.tables import EmptyTableError, Table, TextRow, read_table, read_workbook
from askless.files.values import escaped

Fields = dict[str, Any]

_decode_object = msgspec.json.Decoder(Fields).decode
_DECODER = json.JSONDecoder()
_NEXT_VALUE = re.compile(r"[^\s,]")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


_SUFFIXES = {f".{each}": each for each in Format} | {
    ".ndjson": Format.JSONL,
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
    """None for a folder. JSON is one array, and a .json file of lines is JSONL."""
    records: Iterator[Record]
    restore: Callable[[Any], Fields]
    """Gives the fields of a record's `original`, as they were before any check saw them."""
    columns: list[str] | None = None
    separator: str | None = None
    schema: Any = None
    quoting: Quotes | None = None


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
        return Source(str(path), None, _text_files(path, options.encoding), dict, ["path", "text"])
    elif not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")

    match format := format or format_of(path):
        case Format.JSONL:
            records = _json_records(path, options.encoding, format)
            return Source(input_name(path), format, records, _parse)
        case Format.JSON:
            records = _json_records(path, options.encoding, format)
            first = [*islice(records, 1)]
            format = Format.JSONL if first and first[0].unit == "line" else format
            return Source(input_name(path), format, chain(first, records), _parse)
        case Format.CSV | Format.TSV:
            try:
                return _table_source(read_table(path, options=options), format)
            except EmptyTableError:  # As askless writes where no record told it the columns.
                return Source(input_name(path), format, iter(()), dict, [])
        case Format.XLSX:
            return _table_source(read_workbook(path, formatted=True), format)
        case Format.PARQUET:
            return _parquet_source(path)
        case _:
            raise InputError(
                f"{path}: its suffix names no format. Give --format: {', '.join(Format)}."
            )


def _json_records(path: Path, encoding: str | None, format: Format) -> Iterator[Record]:
    with open_utf8(path, encoding) as lines:
        start = [next(lines, b"")]
        while start[-1].isspace():
            start.append(next(lines, b""))
        if start[-1].lstrip().startswith(b"["):
            start += lines
            if (text := _array_text(path, b"".join(start), format)) is not None:
                yield from _array_records(path, text)
                return
        for number, line in enumerate(chain(start, lines), start=1):
            try:
                record = Record("line", number, _decode_object(line), line)
            except (msgspec.DecodeError, ValueError, RecursionError):
                if not line.decode(errors="replace").strip():
                    continue
                record = _unusual_line(path, number, line)
            yield record


def _array_text(path: Path, content: bytes, format: Format) -> str | None:
    """The text of one JSON array, or None if this is JSON Lines with a bad first line."""
    try:
        json.loads(text := content.decode(), object_pairs_hook=lambda _: None)
        return text
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        line, fault = error.lineno, f"this is not JSON ({error.msg}). Mend the array."
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        fault = f"this is not utf-8 text. {ENCODING_FIX}"
    except (ValueError, RecursionError) as error:
        line, fault = 1, f"this array cannot be read ({error})."
    if format is Format.JSON:
        raise line_error(path, line, fault)
    return None


def _array_records(path: Path, text: str) -> Iterator[Record]:
    number, end = 0, text.index("[") + 1
    while (start := _NEXT_VALUE.search(text, end)) and start[0] != "]":
        number += 1
        fields, end = _DECODER.raw_decode(text, start.start())
        line = _LINE_BREAK.sub("", text[start.start() : end])
        if isinstance(fields, dict):
            yield Record("record", number, fields, line.encode())
        else:
            message = "this is not a record. The array must hold JSON objects, in braces."
            error = InputError(f"{input_name(path)}, record {number}: {message}")
            yield Record("record", number, {}, b"{}", Unread(error, line))


def _unusual_line(path: Path, number: int, line: bytes) -> Record:
    fix = "Each line must hold one JSON object, in braces, or the file one array of them."
    try:
        if isinstance(fields := json.loads(line.decode()), dict):
            return Record("line", number, fields, line)
        fault = "a record"
    except UnicodeDecodeError:
        fault, fix = "utf-8 text", ENCODING_FIX
    except (ValueError, RecursionError) as error:
        fault = f"JSON ({getattr(error, 'msg', error)})"
    text = line.decode(errors="backslashreplace").rstrip("\r\n")
    unread = Unread(line_error(path, number, f"this is not {fault}. {fix}"), text)
    return Record("line", number, {}, b"{}", unread)


def _parse(line: bytes) -> Fields:
    try:
        return _decode_object(line)
    except msgspec.DecodeError:  # It refuses the NaN and the lone surrogates that Python writes.
        return dict(json.loads(line))


def _table_source(table: Table, format: Format) -> Source:
    def fields(row: TextRow) -> Fields:
        return dict(zip(table.columns, row.cells, strict=True))

    def record(row: TextRow) -> Record:
        try:
            row, unread = table.fit(row), None
        except InputError as error:
            unread = Unread(error, escaped((table.separator or ",").join(row.cells)))
            row = TextRow(row.line, [""] * len(table.columns))
        return Record("line", row.line, fields(row), row, unread)

    name, records = input_name(table.path), map(record, table.unfitted())
    return Source(
        name, format, records, fields, table.columns, table.separator, quoting=table.quoting
    )


def _parquet_source(path: Path) -> Source:
    parquet = require("askless.files.parquet_reader", "files")
    schema, rows = parquet.read_rows(path)
    records = (Record("row", number, *row) for number, row in enumerate(rows, start=1))
    restore = parquet.ArrowRow.fields
    return Source(input_name(path), Format.PARQUET, records, restore, schema.names, schema=schema)


def _text_files(folder: Path, encoding: str | None) -> Iterator[Record]:
    for path in _visible_files(folder):
        with open_input(path) as stream:
            content = stream.read()
        unread = None
        if (text := _text_of(path, content, encoding)) is None:
            fix = "Move it out of the folder, or save it as UTF-8."
            text, unread = "", Unread(InputError(f"{path} is not text. {fix}"), "")
        fields = {"path": escaped(path.relative_to(folder).as_posix()), "text": text}
        yield Record("file", fields["path"], dict(fields), fields, unread)


def _text_of(path: Path, content: bytes, given: str | None) -> str | None:
    encoding = given or detect_encoding(content)
    try:
        if "\0" in content.decode(encoding):
            return None
    except UnicodeDecodeError:
        return None
    return content.decode(choose_encoding(path, given, lambda: encoding))


def _visible_files(folder: Path) -> Iterator[Path]:
    """Unlike a glob, this holds one folder at a time, and fails at one that it cannot read."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _visible_files(path) if path.is_dir() else [path]
