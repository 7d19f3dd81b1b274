"""A job's journal: a line for each decision, written the moment it is known.

The outputs cannot do this, since compressed and Parquet files are unreadable until they are closed.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from askless.errors import InputError
from askless.files.saved import parse_saved
from askless.jobs.decisions import PlainDecision

_SECONDS_BETWEEN_SYNCS = 1.0  # A kill loses nothing that was written, but a power cut loses this.


class JournalHeader(msgspec.Struct, tag_field="format", tag="askless-journal"):
    """Written at each start of the run, and at an orderly stop."""

    version: Literal[1]
    subject: dict[str, str]
    """The settings that must not change between starts."""
    spent: Annotated[float, msgspec.Meta(ge=0)]
    """A lower bound on the total spent so far."""


class JournalEntry(msgspec.Struct, array_like=True):
    checksum: int
    """Of the record's fields."""
    decision: PlainDecision


class Journal:
    """An append-only file, locked for as long as it is open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        self._last_sync = time.monotonic()
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.close()
                raise InputError(f"Another run holds {path}. Wait for it, or stop it.") from None

    def lines(self) -> Iterator[JournalHeader | JournalEntry]:
        """Read up to the first damaged line, and then truncate the file there."""
        decode, valid_bytes = msgspec.json.Decoder(JournalEntry).decode, 0
        with self.path.open("rb") as file, suppress(msgspec.DecodeError, UnicodeDecodeError):
            for line in file:
                if not line.endswith(b"\n"):
                    break
                is_header = not valid_bytes or line.startswith(b"{")
                yield parse_saved(line, JournalHeader, self.path) if is_header else decode(line)
                valid_bytes += len(line)
        self._file.truncate(valid_bytes)

    def write(self, line: JournalHeader | JournalEntry) -> None:
        data = msgspec.json.encode(line) + b"\n"
        while data:
            data = data[self._file.write(data) :]
        if time.monotonic() - self._last_sync > _SECONDS_BETWEEN_SYNCS:
            os.fsync(self._file.fileno())
            self._last_sync = time.monotonic()

    def clear(self) -> None:
        self._file.truncate(0)

    def close(self) -> None:
        self._file.close()
