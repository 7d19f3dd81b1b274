"""The workers of `askless run`: processes that each run the rule's file for themselves."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection

from askless import InputError, RareAnswerWarning
from askless.files.records import Fields
from askless.jobs.driving import Driver
from askless.jobs.loading import load_rule
from askless.jobs.shares import Share
from askless.jobs.verdicts import Judge
from askless.jobs.workers import Receipt, perform

LOST = (EOFError, OSError)
"""What a pipe raises when the process at its other end has died."""

_SECONDS_TO_END = 5


class Process:
    """One start of a worker."""

    def __init__(self, judge: Judge, share: Share) -> None:
        # A fork would copy the locks of threads that the rule's file has started.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(judge, theirs))
        # Ctrl-C reaches every process, but is for this one to act on. The child inherits SIG_IGN.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            theirs.close()
        self._courier = ThreadPoolExecutor(1)
        self._latest: Future[Receipt] | Future[None] = self._courier.submit(self._pipe.send, share)

    def send(self, chunk: list[Fields], allowance: float) -> Future[Receipt]:
        self._latest = future = self._courier.submit(self._exchange, chunk, allowance)
        return future

    def stop(self) -> None:
        try:
            if self._latest.done():  # An idle worker gets to flush its files.
                self._pipe.close()
                self._process.join(_SECONDS_TO_END)
        finally:
            self._process.kill()
            self._process.join()
            self._courier.shutdown(wait=False)

    def _exchange(self, chunk: list[Fields], allowance: float) -> Receipt:
        self._pipe.send((chunk, allowance))
        reply: Receipt | InputError = self._pipe.recv()
        if isinstance(reply, InputError):
            raise reply
        return reply


def _serve(judge: Judge, pipe: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.stdout = sys.stderr
    warnings.simplefilter("ignore", RareAnswerWarning)  # The report carries it.
    with suppress(EOFError, ConnectionError):
        try:
            expression = load_rule(judge.reference).expression
        except InputError as error:
            pipe.recv(), pipe.recv()  # It is the reply to the first chunk, which follows the share.
            pipe.send(InputError(f"In a worker: {error}"))
            return
        with closing(Driver(pipe.recv().rule(expression), judge.concurrency)) as driver:
            while True:
                chunk, allowance = pipe.recv()
                work = partial(list[object], judge.verdicts(driver, chunk))
                pipe.send(perform(driver.rule, work, allowance))


def _end_with_parent() -> None:
    """A worker whose parent was killed outright must not go on spending."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
