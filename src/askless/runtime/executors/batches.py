"""The executor for rules with batch functions: items wait in a window until a batch is full."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator

from askless.runtime.calls.call import Gather
from askless.runtime.calls.pipeline import call_for, complete, complete_one
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

_BATCHES_IN_WINDOW = 128  # enough to fill a batch behind a check that passes 1%
_LARGEST_WINDOW = 1 << 17


def window(engine: Engine, least: int = 16, needed: int = 1) -> int:
    """How many items may be open. It starts small, so that little is spent on a poor order.

    An error budget may take it below `least`, but not below what is `needed` to keep calls busy.
    """
    accounts, largest = engine.accounts, engine.program.largest_batch
    if engine.program.is_queued:
        return largest
    full = max(min(_BATCHES_IN_WINDOW * largest, _LARGEST_WINDOW), 2 * largest)
    size = max(min(3 * accounts.items_seen + 16, full), least)
    if engine.policy.auditor:
        # A catch counts at once, but the items before it earn budget only as they go out.
        size = min(size, max(accounts.items_seen // 8, 4 * largest, needed))
    if accounts.max_spend is None:
        return size
    # Near the cap, later items must not spend what earlier ones need to finish.
    if any(unit.cost is None for unit in engine.program.units):
        size = min(size, 3 * accounts.items_seen + 1)
    return max(int(min(size, accounts.affordable_items())), 1)


class BatchExecutor:
    """Closes items in the order that they come. One instance serves one stream."""

    def __init__(self, engine: Engine, gather: Gather = list) -> None:
        self._engine, self._gather = engine, gather
        self._open: deque[Evaluation] = deque()
        self._queues: defaultdict[int, deque[Evaluation]] = defaultdict(deque)
        self._queued: set[Evaluation] = set()

    def run(self, evaluations: Iterable[Evaluation]) -> Generator[Evaluation]:
        """Each item once it is closed. Raising its failure is left to the caller."""
        input_errors: list[Exception] = []

        def readable() -> Iterator[Evaluation]:
            try:
                yield from evaluations
            except Exception as error:  # Held back until the items before it have their answers.
                input_errors.append(error)

        try:
            for evaluation in readable():
                self._open.append(evaluation)
                self._advance(evaluation)
                self._call_full_batches()
                yield from self._deliver(keep=window(self._engine) - 1)
            yield from self._deliver(keep=0)
        finally:
            for evaluation in self._open:
                self._engine.abandon(evaluation)
        if input_errors:
            raise input_errors[0]

    def _deliver(self, keep: int) -> Iterator[Evaluation]:
        """Yield finished items, and call part-filled batches until only `keep` are open."""
        while self._open:
            first = self._open[0]
            first.is_next = True
            if first not in self._queued:
                if self._engine.next_unit(first) is None:
                    self._engine.close(first)
                    yield self._open.popleft()
                else:
                    self._resume_declined()
            elif len(self._open) > keep:
                self._call(self._least_advanced())
                self._call_full_batches()
            else:
                return

    def _resume_declined(self) -> None:
        """The ledger has refused a shortcut, so it and some behind it need calls after all."""
        for evaluation in self._open:
            if evaluation not in self._queued:
                self._advance(evaluation)
        self._call_full_batches()

    def _least_advanced(self) -> int:
        """The unit that comes earliest in the plan. Calling it first fills the later batches."""
        waiting = (unit for unit, queue in self._queues.items() if queue)
        return min(waiting, key=lambda unit: self._queues[unit][0].calls_made)

    def _advance(self, evaluation: Evaluation) -> None:
        """Make an item's single calls, until it finishes or needs a batch."""
        engine = self._engine
        while (unit := engine.next_unit(evaluation)) is not None:
            if engine.program.units[unit].batch:
                self._queues[unit].append(evaluation)
                self._queued.add(evaluation)
                return
            complete_one(engine, unit, evaluation)

    def _call_full_batches(self) -> None:
        while full := [
            unit for unit, queue in self._queues.items() if len(queue) >= self._size(unit)
        ]:
            self._call(full[0])

    def _call(self, unit: int) -> None:
        queue = self._queues[unit]
        batch = [queue.popleft() for _ in range(min(len(queue), self._size(unit)))]
        complete(call_for(self._engine, unit, batch, self._gather))
        for evaluation in batch:
            self._queued.remove(evaluation)
            self._advance(evaluation)

    def _size(self, unit: int) -> int:
        return self._engine.program.units[unit].batch or 1
