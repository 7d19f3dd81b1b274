"""An append-only file of checksummed lines, which several processes can add to at once."""

import os
import time
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from askless.errors import InputError
from askless.redaction import PRIVATE

Line = TypeVar("Line")

_SECONDS_BETWEEN_SYNCS = 1.0  # A kill loses nothing that was written, but a power cut loses this.
_encode = msgspec.json.Encoder().encode


class LogError(InputError):
    """A log cannot be written, so going on would spend money that a restart could not find."""


def framed(line: object) -> bytes:
    data = _encode(line)
    return b"%08x %b\n" % (zlib.crc32(data), data)


class Log(Generic[Line]):
    """Each line is the CRC-32 of a JSON value, in hexadecimal, then a space and that value."""

    def __init__(self, path: Path, kind: Any) -> None:
        self.path = path
        self._decode = msgspec.json.Decoder(kind).decode
        self._file = open(path, "ab", 0, opener=partial(os.open, mode=PRIVATE))  # noqa: SIM115
        self._reader = path.open("rb")
        self._last_sync = time.monotonic()

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def append(self, line: Line) -> None:
        self.write(framed(line))

    def write(self, data: bytes) -> None:
        try:
            while (written := self._file.write(data)) < len(data):
                data = data[written:]
            if time.monotonic() - self._last_sync > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._last_sync = time.monotonic()
        except OSError as error:
            raise LogError(f"{self.path}: {error.strerror}.") from error

    def read(self, start: int = 0, end: int | None = None) -> Iterator[tuple[range, Line | None]]:
        """Each whole line's place in the file, and its value, or None if it is damaged."""
        with self.path.open("rb") as file:
            file.seek(start)
            for data in file:
                if not data.endswith(b"\n") or (end is not None and start >= end):
                    return
                yield range(start, start := start + len(data)), self._parse(data)

    def read_at(self, offset: int) -> Line | None:
        self._reader.seek(offset)
        return self._parse(self._reader.readline())

    def truncate(self, size: int) -> None:
        self._file.truncate(size)

    def close(self) -> None:
        self._file.close()
        self._reader.close()

    def _parse(self, data: bytes) -> Line | None:
        content = data[9:-1]
        try:
            return self._decode(content) if int(data[:8], 16) == zlib.crc32(content) else None
        except ValueError:
            return None
