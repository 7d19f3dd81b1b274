"""A job's workers: processes that each run the rule's file for themselves."""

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

from askless.budget.controller import RareAnswerWarning
from askless.errors import InputError
from askless.files.records import Fields
from askless.jobs.decisions import RecordDecider
from askless.jobs.driving import Driver
from askless.jobs.loading import load_rule
from askless.jobs.shares import Share
from askless.jobs.workers import Receipt, perform

PIPE_ERRORS = (EOFError, OSError)
"""What a pipe raises when the process at its other end has died."""

_EXIT_TIMEOUT_SECONDS = 5


class WorkerProcess:
    """The parent's handle on one worker. A thread waits on its pipe, so `send` never blocks."""

    def __init__(self, decider: RecordDecider, share: Share) -> None:
        # A fork would copy the locks of threads that the rule's file has started.
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_serve, args=(decider, child_pipe))
        # Ctrl-C reaches every process, but only the parent should act. The child inherits SIG_IGN.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            child_pipe.close()
        self._thread = ThreadPoolExecutor(1)
        self._last_request: Future[Receipt] | Future[None] = self._thread.submit(
            self._pipe.send, share
        )

    def send(self, chunk: list[Fields], allowance: float) -> Future[Receipt]:
        self._last_request = future = self._thread.submit(self._exchange, chunk, allowance)
        return future

    def stop(self) -> None:
        try:
            if self._last_request.done():  # An idle worker gets to flush its files.
                self._pipe.close()
                self._process.join(_EXIT_TIMEOUT_SECONDS)
        finally:
            self._process.kill()
            self._process.join()
            self._thread.shutdown(wait=False)

    def _exchange(self, chunk: list[Fields], allowance: float) -> Receipt:
        self._pipe.send((chunk, allowance))
        reply: Receipt | InputError = self._pipe.recv()
        if isinstance(reply, InputError):
            raise reply
        return reply


def _serve(decider: RecordDecider, pipe: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.stdout = sys.stderr
    warnings.simplefilter("ignore", RareAnswerWarning)  # The report carries it.
    with suppress(EOFError, ConnectionError):
        try:
            loaded = load_rule(decider.reference)
        except InputError as error:
            pipe.recv(), pipe.recv()  # Wait for the share and the first chunk, and then reply.
            pipe.send(InputError(f"In a worker: {error}"))
            return
        rule = pipe.recv().rule(loaded.expression, loaded.features)
        with closing(Driver(rule, decider.concurrency)) as driver:
            while True:
                chunk, allowance = pipe.recv()
                work = partial(list[object], decider.decide(driver, chunk))
                pipe.send(perform(driver.rule, work, allowance))


def _exit_with_parent() -> None:
    """A worker whose parent was killed outright must not go on spending."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
