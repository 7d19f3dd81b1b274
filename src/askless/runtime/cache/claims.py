"""Who is buying which result at this moment, so that others wait for it and do not buy it too.

Between processes a claim is a lock on one byte of a file beside the cache, which the system frees
if its holder is killed. Windows has no such locks here, so there claims hold within a process.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary, finalize

_CLAIMS: "WeakValueDictionary[tuple[str, int], Claims]" = WeakValueDictionary()


def claims_for(cache: Path, process: int) -> "Claims":
    """One for each cache in a process, since closing a file frees all of its locks there."""
    path = os.path.realpath(cache)
    return _CLAIMS.get((path, process)) or _CLAIMS.setdefault((path, process), Claims(path))


class Claims:
    def __init__(self, cache: str) -> None:
        self._descriptor = os.open(f"{cache}-lock", os.O_RDWR | os.O_CREAT, 0o666)
        finalize(self, os.close, self._descriptor)
        self._holders: dict[bytes, tuple[object, int]] = {}
        self._setting_up = threading.Lock()

    def take(self, key: bytes) -> bool:
        """Claim a key, unless somebody holds it."""
        mine = object(), threading.get_ident()
        if self._holders.setdefault(key, mine) is not mine:
            return False
        if not (taken := self._set_lock(_byte_for(key), held=True)):
            del self._holders[key]
        return taken

    def release(self, key: bytes) -> None:
        self._set_lock(_byte_for(key), held=False)
        del self._holders[key]

    def is_held_by_this_thread(self, key: bytes) -> bool:
        return self._holders.get(key, (None, None))[1] == threading.get_ident()

    @contextmanager
    def whole_file(self) -> Iterator[None]:
        with self._setting_up:
            self._set_lock(0, held=True, wait=True)
            try:
                yield
            finally:
                self._set_lock(0, held=False)

    def _set_lock(self, byte: int, *, held: bool, wait: bool = False) -> bool:
        if sys.platform != "win32":
            import fcntl

            action = fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB) if held else fcntl.LOCK_UN
            try:
                fcntl.lockf(self._descriptor, action, 1, byte)
            except (BlockingIOError, PermissionError):
                return False
        return True


def _byte_for(key: bytes) -> int:
    return 1 + (int.from_bytes(key[:7]) ^ int.from_bytes(key[-7:]))
