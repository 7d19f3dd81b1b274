"""A job's journal: what it has bought and decided, each written the moment that it is known.

The outputs cannot do this, since compressed and Parquet files are unreadable until they are closed.
The file's first line is its label, and the others are those of a `Log`.
"""

import zlib
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from askless.files.sources import Record
from askless.jobs.decisions import PlainDecision
from askless.jobs.log import Log
from askless.jobs.observer import RecordCounts
from askless.runtime.edits.history import Code

VERSION = 2
LABEL = b'{"format":"askless-journal","version":%d}\n' % VERSION

Amount = Annotated[float, Meta(ge=0)]
Index = Annotated[int, Meta(ge=0)]


class Started(Struct, array_like=True, tag="started"):
    settings: dict[str, str]
    """Those that must not change between starts."""
    spent: Amount
    """The total before this start."""
    seed: Index | None = None
    """That of a whole table."""
    code: Code = {}
    edited: list[str] = []
    """The units whose earlier results are void. If there are any, so is each earlier decision."""


class Bought(Struct, array_like=True, tag="bought"):
    """A call has ended. Its records may wait for other calls, or behind earlier records."""

    shard: int
    unit: str
    """The check or resource, with its version."""
    spent: Amount
    results: list[tuple[Index, int, str]]
    """For each record: its index in the shard, its checksum, and the value as a cache keeps it."""


class Decided(Struct, array_like=True, tag="decided"):
    """Records in a row from one shard. Only those that took microseconds share a line."""

    shard: int
    first: Index
    spent: Amount
    """What they cost in calls that have no `Bought` line."""
    checksums: list[int]
    choices: list[Index]
    """Which of `decisions` each record got."""
    decisions: list[PlainDecision]


class Finished(Struct, array_like=True, tag="finished"):
    """Every record of a shard is decided."""

    shard: int
    stamp: str | None
    outputs: list[str]
    """The files of its own that were written."""
    counts: RecordCounts


class Table(Struct, array_like=True, tag="table"):
    """Comes before and after a whole table's decisions, whose budget holds only for all of them."""

    is_complete: bool


class Wrote(Struct, array_like=True, tag="wrote"):
    """An output has taken its name. Paths are relative to the journal's folder."""

    path: str
    stamp: str
    source: str
    """The shard whose records it has, or nothing if it joins them all."""
    decided: Index | None
    """How many records were decided, if the cap left others undecided."""
    opening: int | None = None
    """A checksum of the shard's first bytes, by which it is known after a move."""


Line = Started | Bought | Decided | Finished | Table | Wrote
Journal = Log[Line]


def open_journal(path: Path) -> Journal:
    return Log(path, Line)


def checksum(record: Record) -> int:
    """Of a record's line, or else of its fields. Take it before a check can change them."""
    data = record.original
    if type(data) is not bytes:
        data = ascii(record.fields).encode()
    elif data[-1] != 10:  # A last line may gain its ending when more are added.
        data += b"\n"
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)
