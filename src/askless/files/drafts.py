"""Write bytes to the draft of an output, which takes the output's name once it is complete."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from xopen import xopen

from askless.files.atomic import atomic_path, is_special
from askless.files.streams import is_compressed

_BUFFER_BYTES = 1 << 16


class _Draft(io.FileIO):
    """Its errors name the output that it will become."""

    def __init__(self, draft: Path, output: Path) -> None:
        super().__init__(draft, "ab")  # Appending spares what a redirected device holds already.
        self._output = output

    def write(self, data: Any) -> int:
        with self._naming_the_output():
            return super().write(data)

    def close(self) -> None:
        try:
            if not self.closed and not is_special(self._output):
                with self._naming_the_output():
                    os.fsync(self.fileno())  # Some file systems report a full disk only now.
        finally:
            super().close()

    @contextmanager
    def _naming_the_output(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = str(self._output)
            raise


@contextmanager
def open_draft(draft: Path, output: Path) -> Iterator[BinaryIO]:
    """A stream into the draft of an output, compressed as the output's suffix says."""
    with io.BufferedWriter(_Draft(draft, output), _BUFFER_BYTES) as raw:
        if not is_compressed(output):
            yield cast(BinaryIO, raw)
            return
        with xopen(raw, "wb", threads=0, format=output.suffix.lower()[1:]) as stream:
            yield stream


@contextmanager
def open_output(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that appears once it is complete."""
    with atomic_path(path, sync=False, mode=mode) as draft, open_draft(draft, path) as stream:
        yield stream
