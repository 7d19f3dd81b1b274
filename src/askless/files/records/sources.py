"""An open input and its records, whatever its format."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from askless.errors import InputError
from askless.files.options import Format, Quotes

Fields = dict[str, Any]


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
    checksum: int = 0
    """That of the record as its file has it, if fields have been added since."""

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
    headings: Mapping[str, str] = field(default_factory=dict)
    """The heading of each column whose field has another name, because the heading is repeated."""


def checksum(record: Record) -> int:
    """Of a record's line, or else of its fields. Take it before a check can change them."""
    data = record.original
    if type(data) is not bytes:
        data = ascii(record.fields).encode()
    elif data[-1] != 10:  # A last line may gain its ending when more are added.
        data += b"\n"
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)
