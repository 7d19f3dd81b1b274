"""Locks between runs. The system releases them however a process ends. Windows has none."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from askless.errors import InputError

if sys.platform == "win32":

    def _try_lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
        return True

else:
    import fcntl

    def _try_lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def hidden_beside(path: Path, suffix: str) -> Path:
    """The name of a file that belongs with a file or a folder, such as `.kept.jsonl.journal`."""
    path = path if path.name not in ("", "..") else path.resolve()
    return path.with_name(f".{path.name}.{suffix}")


@contextmanager
def holding(path: Path, *, shared: bool = False, advice: str = "") -> Iterator[Callable[[], bool]]:
    """Keep other runs from a path, or all but those that also share it. It never waits.

    Gives a function to call last, which says whether this is the only holder left.
    """
    lock = hidden_beside(Path(os.path.realpath(path)), "lock")
    while True:
        try:
            file = lock.open("ab")
        except OSError as error:
            raise InputError(f"{path}: cannot write here: {error.strerror}.") from error
        with file:
            if not _try_lock(file.fileno(), shared=shared):
                raise InputError(f"Another run holds {path}. {advice}Wait for it, or stop it.")
            if not os.fstat(file.fileno()).st_nlink:  # Its last holder has just removed it.
                continue
            try:
                yield partial(_try_lock, file.fileno())
            finally:
                if sys.platform != "win32" and _try_lock(file.fileno()):
                    lock.unlink(missing_ok=True)
            return


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """Wait for a turn at a short piece of work on a folder's files."""
    if sys.platform == "win32":
        yield
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _try_lock(descriptor, wait=True)
        yield
    finally:
        os.close(descriptor)
