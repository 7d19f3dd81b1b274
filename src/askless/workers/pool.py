"""Runs a rule on workers, a chunk of items at a time, and gives each chunk's result exactly once.

A worker holds one chunk at a time and is never used again once it is lost. So its delivered
answers are a prefix of its stream, and a retried chunk earns budget only where it is delivered.
"""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Sized
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from askless.api.inner import Inner
from askless.options import whole
from askless.runtime.costs.accounts import TopUp
from askless.runtime.state import State
from askless.workers.loans import Lender, Loan
from askless.workers.shares import Share, Shares, Snapshot

Chunk = TypeVar("Chunk", bound=Sized)

_ATTEMPTS = 3
_CHUNK_SECONDS = 0.5  # long enough to hide the round trip, and short enough to end together
_GROWTH = 4
_CHUNKS_AHEAD = 3  # for each worker, while an earlier chunk is still out


class Receipt(NamedTuple):
    """A chunk's result, which travels with its accounts so that both arrive or neither does."""

    result: Any
    snapshot: Snapshot
    seconds: float
    spent: float


def perform(
    rule: Inner, work: Callable[[], Any], allowance: float, top_up: TopUp | None = None
) -> Receipt:
    """The worker's side: do one chunk's work with its rule, within an allowance."""
    if rule.rule.max_spend is not None:
        rule.allow(allowance, top_up)
    spent_before, started = rule.spent, time.perf_counter()
    result = work()
    seconds = time.perf_counter() - started
    snapshot = Snapshot(rule.state(), rule.summaries())
    return Receipt(result, snapshot, seconds, rule.spent - spent_before)


class Worker(Protocol):
    """The caller's handle on one start of a worker."""

    def send(self, chunk: Any, loan: Loan) -> Future[Receipt]: ...

    def stop(self) -> None: ...


class WorkersLostError(RuntimeError):
    """Every worker that was given one chunk died."""

    def __init__(self, chunk: Any) -> None:
        super().__init__(
            f"{_ATTEMPTS} workers in turn died on the same items. "
            "A check may be crashing, or running out of memory."
        )
        self.chunk = chunk


@dataclass
class _Task(Generic[Chunk]):
    chunk: Chunk
    kind: Hashable
    price: float
    attempts: int = 0
    receipt: Receipt | None = None


class _Start(NamedTuple):
    worker: Worker
    share: Share


class WorkerPool(Generic[Chunk]):
    """Its workers start as they are needed.

    Args:
        start: Starts a worker with a share of the rule.
        lost: The errors that mean that a worker has died.
        sizes: The fewest and the most items that are worth a chunk.
        can_top_up: Whether a worker can ask for money as it goes, and so needs none beforehand.
    """

    def __init__(
        self,
        rule: Inner,
        workers: int,
        start: Callable[[Share], Worker],
        lost: tuple[type[BaseException], ...],
        sizes: tuple[int, int],
        can_top_up: bool = False,
    ) -> None:
        self._workers = whole(workers, "workers")
        self._shares = Shares(rule, workers)
        self._lender = Lender(rule)
        self._lends_ahead = rule.rule.max_spend is not None and not can_top_up
        self._start, self._lost = start, lost
        self._fewest, self._most = sizes[0], max(sizes)
        # Until costs are known, a large chunk might not fit in its allowance.
        first = 1 if self._lends_ahead else self._fewest
        self._sizes = defaultdict[Hashable, int](lambda: first)
        self._idle: list[_Start] = []
        self._running: dict[Future[Receipt], tuple[_Start, _Task[Chunk], Loan]] = {}
        self._undelivered: deque[_Task[Chunk]] = deque()

    def run(self, take: Callable[[int], Chunk | None]) -> Generator[tuple[Chunk, Any]]:
        """`map`, and then `close`."""
        try:
            yield from self.map(take)
        finally:
            self.close()

    def map(
        self, take: Callable[[int], Chunk | None], kind: Hashable = None, price: float = math.inf
    ) -> Generator[tuple[Chunk, Any]]:
        """Each chunk with its result, in order.

        Args:
            take: Gives up to some number more items, if there are any.
            kind: Of the work. Each kind finds a size of its own for its chunks.
            price: The most to lend for each item.
        """
        while True:
            while self._has_room and (chunk := take(self._sizes[kind])):
                self._undelivered.append(task := _Task(chunk, kind, price))
                self._send(task)
            if not self._undelivered:
                return
            if receipt := self._undelivered[0].receipt:
                yield self._undelivered.popleft().chunk, receipt.result
            else:
                for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                    self._collect(future)

    def join(self) -> None:
        """Give the rule the workers' statistics so far."""
        self._shares.join()
        self._lender.write_off()

    def close(self) -> None:
        for start in [*(start for start, *_ in self._running.values()), *self._idle]:
            start.worker.stop()
        self.join()
        self._lender.close()

    def state(self) -> State:
        """What the rule and its workers have learned and counted so far."""
        return self._shares.state()

    @property
    def _has_room(self) -> bool:
        most = self._workers
        return len(self._running) < most and len(self._undelivered) < _CHUNKS_AHEAD * most

    def _send(self, task: _Task[Chunk]) -> None:
        if not self._idle:
            share = self._shares.issue()
            self._idle.append(_Start(self._start(share), share))
        task.attempts += 1
        idle = self._workers - len(self._running)
        offer = min(self._lender.offer(idle), task.price * len(task.chunk))
        loan = Loan(self._lender, offer if self._lends_ahead else 0.0)
        future = self._idle[-1].worker.send(task.chunk, loan)
        self._running[future] = self._idle.pop(), task, loan

    def _collect(self, future: Future[Receipt]) -> None:
        start, task, loan = self._running[future]
        try:
            task.receipt = receipt = future.result()
        except self._lost as error:
            del self._running[future]
            start.worker.stop()
            if task.attempts == _ATTEMPTS:
                raise WorkersLostError(task.chunk) from error
            self._send(task)
        else:
            del self._running[future]
            self._idle.append(start)
            self._shares.accept(start.share, receipt.snapshot)
            loan.repay(receipt.spent)
            self._resize_chunks(task.kind, len(task.chunk), receipt)

    def _resize_chunks(self, kind: Hashable, items: int, receipt: Receipt) -> None:
        """Size chunks to take about `_CHUNK_SECONDS`, and to need half an allowance at most."""
        timely = max(items * _CHUNK_SECONDS / max(receipt.seconds, 1e-9), self._fewest)
        affordable = math.inf
        if self._lends_ahead and receipt.spent > 0:
            affordable = items * self._lender.offer(self._workers) / (2 * receipt.spent)
        size = min(timely, affordable, _GROWTH * self._sizes[kind], self._most)
        self._sizes[kind] = max(int(size), 1)
