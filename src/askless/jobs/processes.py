"""A job's workers: processes that each make the rule for themselves."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from askless.api.inner import Inner
from askless.api.pickling import load_functions
from askless.errors import InputError
from askless.jobs.loading import load_decider
from askless.jobs.observer import JobObserver
from askless.jobs.runner import Setup, ShardRunner, open_runner
from askless.jobs.warnings import show_warnings_plainly
from askless.store.journal import Journal
from askless.store.results import Store
from askless.workers.loans import Loan
from askless.workers.pool import Receipt, perform
from askless.workers.shares import Share

PIPE_ERRORS = (EOFError, OSError)
"""What a pipe raises when the process at its other end has died."""

_EXIT_TIMEOUT_SECONDS = 5
_STOP_TIMEOUT_SECONDS = 0.5


class Messages(JobObserver):
    """What a worker would have said, to be passed on by the job's own process."""

    def __init__(self) -> None:
        self._said: list[tuple[str, str]] = []

    def notice(self, message: str) -> None:
        self._said.append(("notice", message))

    def warning(self, message: str) -> None:
        self._said.append(("warning", message))

    def take(self) -> list[tuple[str, str]]:
        """Each message so far, after the name of the observer's method for it."""
        said, self._said = self._said, []
        return said


class Assignment(NamedTuple):
    """All that a worker needs, but for its share of the rule."""

    rule: str | bytes
    """FILE.py:RULE, or the rule's pickled functions."""
    setup: Setup
    work: Callable[[ShardRunner, Messages, Any], Any]
    """What it does with each chunk."""

    def make_rule(self, share: Share) -> Inner:
        if isinstance(self.rule, bytes):
            return share.rule(*load_functions(self.rule))
        program = Inner(load_decider(self.rule)).program
        return share.rule(program.formula.expression, program.features)


class WorkerProcess:
    """The parent's handle on one worker. A thread waits on its pipe, so `send` never blocks."""

    def __init__(self, assignment: Assignment, share: Share) -> None:
        # A fork would copy the locks of threads that the rule's file has started.
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_serve, args=(child_pipe,))
        with child_pipe, _ignoring_interrupts():
            self._process.start()
        self._thread = ThreadPoolExecutor(1)
        self._last_request: Future[Receipt] | Future[None] = self._thread.submit(
            self._pipe.send, (assignment, share)
        )

    def send(self, chunk: Any, loan: Loan) -> Future[Receipt]:
        self._last_request = future = self._thread.submit(self._exchange, chunk, loan)
        return future

    def stop(self) -> None:
        try:
            if self._last_request.done():  # An idle worker gets to flush its files.
                self._pipe.close()
                self._process.join(_EXIT_TIMEOUT_SECONDS)
            else:  # And a busy one to write down the calls that it cuts off.
                self._process.terminate()
                self._process.join(_STOP_TIMEOUT_SECONDS)
        finally:
            self._process.kill()
            self._process.join()
            self._thread.shutdown(wait=False)

    def _exchange(self, chunk: Any, loan: Loan) -> Receipt:
        self._pipe.send((chunk, loan.amount))
        while True:
            reply: Receipt | InputError | float = self._pipe.recv()
            if isinstance(reply, Receipt):
                return reply
            if isinstance(reply, InputError):
                raise reply
            self._pipe.send(loan.top_up(reply))


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process, but only the parent should act. A child inherits SIG_IGN."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(pipe: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    sys.stdout = sys.stderr
    show_warnings_plainly()
    with suppress(EOFError, ConnectionError):
        assignment, share = pipe.recv()
        try:
            rule = assignment.make_rule(share)
        except InputError as error:
            pipe.recv()  # Wait for the first chunk, and then reply.
            pipe.send(InputError(f"In a worker: {error}"))
            return
        messages = Messages()
        setup = assignment.setup
        journal = Journal(setup.journal) if setup.journal else None
        unsaved = Store(setup.unsaved) if setup.unsaved else None
        with open_runner(rule, setup, journal, unsaved, messages) as runner:
            while True:
                chunk, allowance = pipe.recv()
                work = partial(assignment.work, runner, messages, chunk)
                pipe.send(perform(rule, work, allowance, partial(_ask_for, pipe)))


def _ask_for(pipe: Connection, needed: float) -> float:
    pipe.send(needed)
    return float(pipe.recv())


def _exit_with_parent() -> None:
    """A worker whose parent was killed outright must not go on spending."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
