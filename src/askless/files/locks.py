"""Locks between runs. The system releases them however a process ends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from askless.errors import InputError


def hidden_beside(path: Path, suffix: str) -> Path:
    """The name of a file that belongs with a file or a folder, such as `.kept.jsonl.journal`."""
    path = path if path.name not in ("", "..") else path.resolve()
    return path.with_name(f".{path.name}.{suffix}")


@contextmanager
def holding(
    path: Path, kind: str = "lock", *, shared: bool = False, wait: bool = False, advice: str = ""
) -> Iterator[Callable[[], bool]]:
    """Keep other runs from a path, or all but those that also share it.

    Gives a function to call last, which says whether this is the only holder left.
    """
    lock = hidden_beside(Path(os.path.realpath(path)), kind)
    while True:
        try:
            file = lock.open("ab")
        except OSError as error:
            raise InputError(f"{path}: cannot write here: {error.strerror}.") from error
        with file:
            if not _lock(file, shared=shared, wait=wait):
                raise InputError(f"Another run holds {path}. {advice}Wait for it, or stop it.")
            if not os.fstat(file.fileno()).st_nlink:  # Its last holder has just removed it.
                continue
            try:
                yield partial(_is_alone, file, shared)
            finally:
                if _is_alone(file, shared):
                    with suppress(OSError):  # Windows cannot remove an open file.
                        lock.unlink()
            return


def _is_alone(file: IO[bytes], shared: bool) -> bool:
    import portalocker

    if shared:  # Windows cannot convert a lock, and elsewhere that is no more atomic.
        with suppress(portalocker.LockException):
            portalocker.unlock(file)
    return not shared or _lock(file)


def _lock(file: IO[bytes], *, shared: bool = False, wait: bool = False) -> bool:
    import portalocker  # slow to import

    mode = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
    try:
        portalocker.lock(file, mode if wait else mode | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        return False
    return True
