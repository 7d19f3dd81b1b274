"""The executor that decides one item at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from askless.runtime.calls.pipeline import call, require_sync
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.batches import call_batch
from askless.runtime.executors.codegen import Mode, is_quick
from askless.runtime.executors.compiled import Lane

_SHORTEST_LEASE = 32
_LONGEST_LEASE = 1 << 16
_MEASURED_RUN = 8  # the first calls after a lease find cold caches, so one would mislead


class Rows:
    """Measures an item, and then lets a lane take the next run of items where that is safe."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._lanes: dict[Mode, Lane] = {}
        self._next_look = _SHORTEST_LEASE
        self._leased = False
        self.is_true: Callable[[Any], bool] = self._renew
        """Whether an item's answer is true."""

    def finish(self, case: Case) -> Case:
        """Make the calls that a case asks for, and close it."""
        units = self._core.program.units
        require_sync(self._core.program)
        try:
            while (unit := case.next_unit()) is not None:
                if units[unit].batch:
                    call_batch(self._core, unit, [case])
                else:
                    case.receive(unit, call(units[unit], case.arguments(unit)))
        except BaseException:
            self._core.abandon(case)
            raise
        return case if self._core.close(case) else self.finish(case)

    def stream(self, items: Iterable[Any], mode: Mode) -> Iterator[Any]:
        """The answers, or the items that are true, as `mode` says."""
        return chain.from_iterable(self._runs(iter(items), mode))

    def _runs(self, items: Iterator[Any], mode: Mode) -> Iterator[Iterable[Any]]:
        for item in items:
            answer = self._measured(item)
            yield [answer] if mode is Mode.MAP else [item] if answer else []
            if lease := self._lease(mode):
                yield lease[0].run(islice(items, lease[1]))

    def _renew(self, item: Any) -> bool:
        self.is_true = self._renew
        answer = self._measured(item)
        if lease := self._lease(Mode.CALL):
            lane, items = lease
            lane.lease(items)
            self.is_true = lane.run
        return answer is True

    def _measured(self, item: Any) -> bool | None:
        if self._leased:
            self._leased = False
            self._core.collect()
            self._next_look = self._core.items + _MEASURED_RUN
        return self.finish(self._core.open(item)).answer

    def _lease(self, mode: Mode) -> tuple[Lane, int] | None:
        """A lane for the present plan, and how many items it may take before the next look."""
        core = self._core
        if core.items < self._next_look or core.supervised:
            return None
        # The item that brings a review due is left to `finish`, so that reviews come on time.
        items = min(core.until_review - 1, 2 * core.items, _LONGEST_LEASE)
        if items < _SHORTEST_LEASE:
            return None
        quick = sum(core.meter.is_quick(unit) << unit for unit in range(len(core.program.units)))
        if not is_quick(core.program, core.tree.root, quick):
            self._next_look = core.items + _SHORTEST_LEASE
            return None
        lane = self._lanes.get(mode)
        if lane is None or lane.root is not core.tree.root or lane.quick != quick:
            lane = self._lanes[mode] = Lane(core, mode, quick, self._renew, self.finish)
        self._leased = True
        return lane, items
