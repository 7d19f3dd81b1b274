"""Who is buying which result at this moment, so that others wait for it and do not buy it too.

Between processes, the cache lists each claimed key with its buyer's number. A claim stands while
the buyer locks that byte of a file beside the cache, which the system frees if the buyer is killed.
One lock serves a whole batch, since the system takes longer over each lock the more there are.
"""

import os
import secrets
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary, finalize

_CLAIMS: "WeakValueDictionary[tuple[str, int], Claims]" = WeakValueDictionary()


def claims_for(cache: Path, process: int) -> "Claims":
    """One for each cache in a process, since closing a file frees all of its locks there."""
    path = os.path.realpath(cache)
    return _CLAIMS.get((path, process)) or _CLAIMS.setdefault((path, process), Claims(path))


class Claim(NamedTuple):
    """The keys that one call is buying."""

    buyer: int
    thread: int
    keys: set[bytes]


class Claims:
    """This process's claims."""

    def __init__(self, cache: str) -> None:
        self._descriptor = os.open(f"{cache}-lock", os.O_RDWR | os.O_CREAT, 0o666)
        finalize(self, os.close, self._descriptor)
        self._holders: dict[bytes, Claim] = {}
        self._seeking = threading.Lock()

    def take(self, keys: Iterable[bytes]) -> Claim:
        """Claim those keys that nobody in this process holds. Always end with `release`."""
        claim = Claim(1 + secrets.randbits(62), threading.get_ident(), set())
        claim.keys.update(key for key in keys if self._holders.setdefault(key, claim) is claim)
        self._set_lock(claim.buyer, held=True)
        return claim

    def give_up(self, claim: Claim, keys: Iterable[bytes]) -> None:
        for key in keys:
            claim.keys.remove(key)
            del self._holders[key]

    def release(self, claim: Claim) -> None:
        self._set_lock(claim.buyer, held=False)
        self.give_up(claim, [*claim.keys])

    def is_buying(self, buyer: int) -> bool:
        """Whether a buyer in another process is still at work."""
        if is_free := self._set_lock(buyer, held=True):
            self._set_lock(buyer, held=False)
        return not is_free

    def is_held_by_this_thread(self, key: bytes) -> bool:
        holder = self._holders.get(key)
        return holder is not None and holder.thread == threading.get_ident()

    def _set_lock(self, byte: int, *, held: bool) -> bool:
        """File-locking libraries lock only whole files."""
        try:
            if sys.platform == "win32":
                import msvcrt

                with self._seeking:
                    os.lseek(self._descriptor, byte, os.SEEK_SET)
                    msvcrt.locking(
                        self._descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1
                    )
            else:
                import fcntl

                action = fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN
                fcntl.lockf(self._descriptor, action, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
        return True
