"""A run's journal: a line for each verdict, written the moment it is known.

Outputs cannot serve, since compressed and Parquet files are unreadable until they are closed.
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
from askless.jobs.verdicts import Verdict

_SECONDS_BETWEEN_SYNCS = 1.0  # A kill loses nothing that was written, but a power cut loses this.


class Heading(msgspec.Struct, tag_field="format", tag="askless-journal"):
    """Written at each start of the run, and at an orderly stop."""

    version: Literal[1]
    subject: dict[str, str]
    """What must not change between starts."""
    spent: Annotated[float, msgspec.Meta(ge=0)]
    """At least this much has been, by now."""


class Entry(msgspec.Struct, array_like=True):
    mark: int
    """A checksum of the record."""
    verdict: Verdict


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        self._synced = time.monotonic()
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.close()
                raise InputError(f"Another run holds {path}. Wait for it, or stop it.") from None

    def lines(self) -> Iterator[Heading | Entry]:
        """Up to a line that was cut off, which is then dropped with all that follows it."""
        decode, whole = msgspec.json.Decoder(Entry).decode, 0
        with self.path.open("rb") as file, suppress(msgspec.DecodeError, UnicodeDecodeError):
            for line in file:
                if not line.endswith(b"\n"):
                    break
                is_heading = not whole or line.startswith(b"{")
                yield parse_saved(line, Heading, self.path) if is_heading else decode(line)
                whole += len(line)
        self._file.truncate(whole)

    def write(self, line: Heading | Entry) -> None:
        data = msgspec.json.encode(line) + b"\n"
        while data:
            data = data[self._file.write(data) :]
        if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def clear(self) -> None:
        self._file.truncate(0)

    def close(self) -> None:
        self._file.close()
