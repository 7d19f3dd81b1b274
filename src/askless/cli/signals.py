"""Ends a command promptly and quietly on Ctrl-C or SIGTERM, whatever it was doing."""

import asyncio
import logging
import os
import signal
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_SECONDS_TO_TIDY = 3.0
_SECONDS_BETWEEN_TRIES = 0.05


class _Stopped(SystemExit):
    """Passes through the command, so that drafts are removed and what was learned is saved."""


class _Stopper:
    """An exception from a signal can strike anywhere, even where it is swallowed or causes a hang.

    So a thread sends it again if it gets lost, and ends the process if tidying up takes too long.
    That loses nothing which was paid for, just as a kill does not.
    """

    def __init__(self) -> None:
        self.number: int | None = None
        self._exception: weakref.ref[_Stopped] | None = None

    def handle(self, number: int, _: object) -> None:
        if self.number is not None:
            self._raise()
            return
        self.number = number
        logging.disable()  # asyncio would tell of every task that it leaves behind.
        warnings.simplefilter("ignore")
        sys.unraisablehook, threading.excepthook = lambda _: None, lambda _: None
        threading.Thread(target=self._insist, args=[number], daemon=True).start()
        if loop := asyncio._get_running_loop():
            loop.call_soon_threadsafe(self._raise)  # Between two of its steps is safe.
        else:
            self._raise()

    def exit(self) -> NoReturn:
        """At once, since Python would wait for the threads of calls that are still running."""
        os._exit(self._status)

    @property
    def _status(self) -> int:
        return 128 + (self.number or 0)

    @property
    def _is_under_way(self) -> bool:
        return self._exception is not None and self._exception() is not None

    def _raise(self) -> None:
        if not self._is_under_way:
            raise self._watched(_Stopped(self._status))

    def _watched(self, exception: _Stopped) -> _Stopped:
        self._exception = weakref.ref(exception)
        return exception

    def _insist(self, number: int) -> None:
        deadline = time.monotonic() + _SECONDS_TO_TIDY
        while time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_TRIES)
            if not self._is_under_way:
                os.kill(os.getpid(), number)
        self.exit()


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    stopper = _Stopper()
    heeded = [
        each for each in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(each) != signal.SIG_IGN
    ]
    earlier = {number: signal.signal(number, stopper.handle) for number in heeded}
    try:
        try:
            yield
        finally:
            if stopper.number is None:
                for number, handler in earlier.items():
                    signal.signal(number, handler)
    finally:
        if stopper.number is not None:
            stopper.exit()
