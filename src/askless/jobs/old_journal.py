"""Journals of format version 1: a JSON header at each start, and a line for each record in turn."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from askless.files.atomic import atomic_path
from askless.files.sources import Record
from askless.jobs.decisions import PlainDecision
from askless.jobs.journal import LABEL, Amount, Decided, Started
from askless.jobs.log import framed


class _Header(msgspec.Struct):
    subject: dict[str, str]
    spent: Amount


_decode = msgspec.json.Decoder(_Header | tuple[int, PlainDecision]).decode


def old_checksum(record: Record) -> int:
    """Negative, so that it is never taken for a checksum of the present kind."""
    return ~zlib.crc32(ascii(record.fields).encode())


def migrate(path: Path, shard: int, settings: Callable[[dict[str, str]], dict[str, str]]) -> None:
    """Rewrite a journal in the present format, with its records as those of one shard."""
    with atomic_path(path) as draft, draft.open("wb") as new, path.open("rb") as old:
        new.write(LABEL)
        new.writelines(_converted(old, shard, settings))


def _converted(
    lines: Iterator[bytes], shard: int, settings: Callable[[dict[str, str]], dict[str, str]]
) -> Iterator[bytes]:
    index = damaged_bytes = 0
    for data in lines:
        if not data.endswith(b"\n"):
            return
        try:
            line = _decode(data)
        except ValueError:
            damaged_bytes += len(data)
            yield b"damaged\n"
            continue
        if isinstance(line, _Header):
            yield framed(Started(settings(line.subject), line.spent))
            continue
        # Damage can join or split lines. If this guess is wrong, the checksums will show it.
        index += round(damaged_bytes / len(data))
        yield framed(Decided(shard, index, line[1].cost, [~line[0]], [0], [line[1]]))
        index, damaged_bytes = index + 1, 0
