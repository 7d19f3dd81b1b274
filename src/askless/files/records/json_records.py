"""The records of JSON Lines, or of one JSON array."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from pathlib import Path

import msgspec

from askless.errors import InputError
from askless.files.options import Format
from askless.files.records.sources import Fields, Record, Source, Unread
from askless.files.streams import (
    LONGEST_RECORD,
    encoding_error,
    input_name,
    line_error,
    line_of,
    open_utf8,
    too_long,
)

DEEPEST = 800  # Python's own limit is near 1,000, less the depth of whoever parses it.
LARGEST_ARRAY = 1 << 30

_decode_object = msgspec.json.Decoder(Fields).decode
_DECODER = json.JSONDecoder()
_NEXT_VALUE = re.compile(r"[^\s,]")
_LINE_BREAK = re.compile(r"[\r\n]\s*")
_BRACKET_OR_TEXT = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[][{}]')
_STEPS = {b"[": 1, b"{": 1, b"]": -1, b"}": -1}
_TOO_DEEP = f"this is nested past the limit of {DEEPEST} levels. Flatten it."


def json_source(path: Path, encoding: str | None, format: Format) -> Source:
    records = _records(path, encoding, format)
    if format is Format.JSON:
        first = [*islice(records, 1)]
        format = Format.JSONL if first and first[0].unit == "line" else format
        records = chain(first, records)
    return Source(input_name(path), format, records, parse)


def parse(line: bytes) -> Fields:
    try:
        return _decode_object(line)
    except msgspec.DecodeError:  # It refuses the NaN and the lone surrogates that Python writes.
        return dict(json.loads(line))


def _records(path: Path, encoding: str | None, format: Format) -> Iterator[Record]:
    with open_utf8(path, encoding) as lines:
        start = [next(lines, b"")]
        while start[-1].isspace() and len(start[-1]) < LONGEST_RECORD:
            start.append(next(lines, b""))
        if start[-1].lstrip().startswith(b"["):
            start += _rest_of_array(path, lines)
            if (text := _array_text(path, b"".join(start), format)) is not None:
                yield from _array_records(path, text)
                return
        for number, line in enumerate(chain(start, lines), start=1):
            if len(line) > 2 * DEEPEST:
                if len(line) >= LONGEST_RECORD:
                    raise too_long(path, number)
                if _is_too_deep(line):
                    yield _unread("line", number, line_error(path, number, _TOO_DEEP), line)
                    continue
            try:
                record = Record("line", number, _decode_object(line), line)
            except (msgspec.DecodeError, ValueError, RecursionError):
                if not line.decode(errors="replace").strip():
                    continue
                record = _unusual_line(path, number, line)
            yield record


def _is_too_deep(line: bytes) -> bool:
    if line.count(b"[") + line.count(b"{") <= DEEPEST:
        return False
    steps = (_STEPS.get(match[0], 0) for match in _BRACKET_OR_TEXT.finditer(line))
    return any(depth > DEEPEST for depth in accumulate(steps))


def _rest_of_array(path: Path, lines: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for line in lines:
        if (size := size + len(line)) > LARGEST_ARRAY:
            raise InputError(
                f"{input_name(path)}: this JSON array is past the limit of "
                f"{LARGEST_ARRAY >> 30} GiB. Save it as JSON Lines, which may be any size."
            )
        yield line


def _array_text(path: Path, content: bytes, format: Format) -> str | None:
    """The text of one JSON array, or None if this is JSON Lines with a bad first line."""
    try:
        json.loads(text := content.decode(), object_pairs_hook=lambda _: None)
        return text
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        fault = line_error(path, error.lineno, f"this is not JSON ({error.msg}). Mend the array.")
    except UnicodeDecodeError as error:
        fault = encoding_error(path, line_of(error))
    except (ValueError, RecursionError) as error:
        fault = line_error(path, 1, f"this array cannot be read ({error}).")
    if format is Format.JSON:
        raise fault
    return None


def _array_records(path: Path, text: str) -> Iterator[Record]:
    number, end = 0, text.index("[") + 1
    while (start := _NEXT_VALUE.search(text, end)) and start[0] != "]":
        number += 1
        fields, end = _DECODER.raw_decode(text, start.start())
        line = _LINE_BREAK.sub("", text[start.start() : end]).encode()
        if isinstance(fields, dict) and not _is_too_deep(line):
            yield Record("record", number, fields, line)
            continue
        fault = "this is not a record. The array must hold JSON objects, in braces."
        fault = _TOO_DEEP if isinstance(fields, dict) else fault
        error = InputError(f"{input_name(path)}, record {number}: {fault}")
        yield _unread("record", number, error, line)


def _unusual_line(path: Path, number: int, line: bytes) -> Record:
    fix = "Each line must hold one JSON object, in braces, or the file one array of them."
    try:
        if isinstance(fields := json.loads(line.decode()), dict):
            return Record("line", number, fields, line)
        fault = line_error(path, number, f"this is not a record. {fix}")
    except UnicodeDecodeError:
        fault = encoding_error(path, number)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        fault = line_error(path, number, f"this is not JSON ({cause}). {fix}")
    return _unread("line", number, fault, line)


def _unread(unit: str, number: int, error: InputError, line: bytes) -> Record:
    text = line.decode(errors="backslashreplace").rstrip("\r\n")
    return Record(unit, number, {}, b"{}", Unread(error, text))
