"""The executor for rules with batch functions: items wait in a window until a batch is full."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from askless.runtime.calls.batch import Batch, Gather
from askless.runtime.calls.pipeline import call
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case

_BATCHES_IN_WINDOW = 128  # enough to fill a batch behind a check that passes 1%
_LARGEST_WINDOW = 1 << 17


def window(core: Core, least: int = 16) -> int:
    """How many items may be open. It starts small, so that little is spent on a poor order."""
    largest = core.program.largest_batch
    full = max(min(_BATCHES_IN_WINDOW * largest, _LARGEST_WINDOW), 2 * largest)
    size = max(min(3 * core.experience + 16, full), least)
    if core.cap is None:
        return size
    # Waiting items hold their calls' prices, and too many would crowd each other out of the cap.
    units, meter = core.program.units, core.meter
    if any(unit.cost is None for unit in units):
        size = min(size, 3 * core.experience + 1)
    prices = (meter.value(*meter.most(unit)) for unit in range(len(units)))
    return max(int(min(size, core.cap.room_for(prices, core.spent))), 1)


def call_batch(core: Core, unit: int, cases: Sequence[Case], gather: Gather = list) -> None:
    finish_batch(core, unit, Batch(core, unit, cases, gather))


def finish_batch(core: Core, unit: int, batch: Batch) -> None:
    while batch.pending:
        batch.accept(call(core.program.units[unit], batch.arguments()))
    for case, result in batch.results.items():
        case.store(unit, result)


class Batches:
    """Closes cases in the order that they come. One instance serves one stream."""

    def __init__(self, core: Core, gather: Gather = list) -> None:
        self._core, self._gather = core, gather
        self._open: deque[Case] = deque()
        self._queues: defaultdict[int, deque[Case]] = defaultdict(deque)
        self._waiting_for: dict[Case, int] = {}

    def run(self, cases: Iterable[Case]) -> Iterator[Case]:
        unreadable: list[Exception] = []

        def readable() -> Iterator[Case]:
            try:
                yield from cases
            except Exception as error:  # Held back until the items before it have their answers.
                unreadable.append(error)

        try:
            for case in readable():
                self._open.append(case)
                self._advance(case)
                self._call_full_batches()
                yield from self._deliver(keep=window(self._core) - 1)
            yield from self._deliver(keep=0)
        finally:
            for case in self._open:
                self._core.abandon(case)
        if unreadable:
            raise unreadable[0]

    def _deliver(self, keep: int) -> Iterator[Case]:
        """Yield finished cases, and call part-filled batches until only `keep` are open."""
        while self._open:
            head = self._open[0]
            if head not in self._waiting_for:
                if self._core.close(head):
                    yield self._open.popleft()
                else:
                    self._advance(head)
            elif len(self._open) > keep:
                self._call(self._least_advanced())
                self._call_full_batches()
            else:
                return

    def _least_advanced(self) -> int:
        """The unit that comes earliest in the plan. Calling it first fills the later batches."""
        waiting = (unit for unit, queue in self._queues.items() if queue)
        return min(waiting, key=lambda unit: self._queues[unit][0].progress)

    def _advance(self, case: Case) -> None:
        """Make a case's single calls, until it finishes or needs a batch."""
        units = self._core.program.units
        while (unit := case.next_unit()) is not None:
            if units[unit].batch:
                self._queues[unit].append(case)
                self._waiting_for[case] = unit
                return
            case.receive(unit, call(units[unit], case.arguments(unit)))

    def _call_full_batches(self) -> None:
        while full := [
            unit for unit, queue in self._queues.items() if len(queue) >= self._size(unit)
        ]:
            self._call(full[0])

    def _call(self, unit: int) -> None:
        queue = self._queues[unit]
        cases = [queue.popleft() for _ in range(min(len(queue), self._size(unit)))]
        call_batch(self._core, unit, cases, self._gather)
        for case in cases:
            del self._waiting_for[case]
            self._advance(case)

    def _size(self, unit: int) -> int:
        return self._core.program.units[unit].batch or 1
