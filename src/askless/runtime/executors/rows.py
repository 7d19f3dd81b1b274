"""The executor that decides one item at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from askless.runtime.calls.limited import require_sync
from askless.runtime.calls.pipeline import complete_one
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.codegen import Exit, Mode, is_quick
from askless.runtime.executors.compiled import CompiledPlan

_SHORTEST_RUN = 32  # items for compiled code
_LONGEST_RUN = 1 << 16
_TIMED_RUN = 8  # the first calls after compiled code find cold caches, so one would mislead


class RowExecutor:
    """Times a few items, and then lets compiled code take the next run where that is safe."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._compiled: dict[Mode, CompiledPlan] = {}
        self._timed_until = _SHORTEST_RUN
        self._ran_compiled = False
        self.is_true: Callable[[Any], bool] = self._renew
        """Whether an item's answer is true."""
        self.end: Callable[[Any], Exit | Evaluation] = self._renew_end
        """Where compiled code left an item, or else its finished evaluation."""

    def finish(self, evaluation: Evaluation) -> Evaluation:
        """Complete an item, and raise any failure that its answer depends on."""
        return self._engine.checked_alone(self.complete(evaluation))

    def complete(self, evaluation: Evaluation) -> Evaluation:
        """Make an item's calls, and close it."""
        engine = self._engine
        require_sync(engine.program)
        evaluation.is_next = True
        try:
            while (unit := engine.next_unit(evaluation)) is not None:
                complete_one(engine, unit, evaluation)
        except BaseException:
            engine.abandon(evaluation)
            raise
        engine.close(evaluation)
        return evaluation

    def stream(self, items: Iterable[Any], mode: Mode) -> Iterator[Any]:
        """The answers, or the items that are true, as `mode` says.

        A failure ends only the inner iterator that raised it, so the stream can go on.
        """
        return chain.from_iterable(self._runs(iter(items), mode))

    def _runs(self, items: Iterator[Any], mode: Mode) -> Iterator[Iterator[Any]]:
        for item in items:
            yield self._run_of_one(item, mode)
            if run := self._next_run(mode):
                yield run[0].run(islice(items, run[1]))

    def _run_of_one(self, item: Any, mode: Mode) -> Iterator[Any]:
        answer = self._timed(item).answer
        if mode is Mode.MAP:
            yield answer
        elif answer:
            yield item

    def _renew(self, item: Any) -> bool:
        self.is_true = self._renew
        answer = self._timed(item).answer
        self.is_true = self._compiled_function(Mode.CALL) or self._renew
        return answer is True

    def _renew_end(self, item: Any) -> Evaluation:
        self.end = self._renew_end
        evaluation = self._timed(item)
        self.end = self._compiled_function(Mode.END) or self._renew_end
        return evaluation

    def _compiled_function(self, mode: Mode) -> Callable[[Any], Any] | None:
        if not (run := self._next_run(mode)):
            return None
        compiled, items = run
        compiled.allow(items)
        return compiled.run

    def _timed(self, item: Any) -> Evaluation:
        if self._ran_compiled:
            self._ran_compiled = False
            self._engine.collect()
            self._timed_until = self._engine.accounts.items + _TIMED_RUN
        return self.finish(self._engine.open(item))

    def _next_run(self, mode: Mode) -> tuple[CompiledPlan, int] | None:
        """The present plan as compiled code, and how many items it may take."""
        engine = self._engine
        decided = engine.accounts.items
        if decided < self._timed_until or not engine.plain:
            return None
        # The item that brings a review due is left to `finish`, so that reviews come on time.
        items = min(engine.policy.until_review - 1, 2 * decided, _LONGEST_RUN)
        if items < _SHORTEST_RUN:
            return None
        root, units = engine.policy.tree.root, range(len(engine.program.units))
        quick = sum(self._is_quick(unit) << unit for unit in units)
        if not is_quick(engine.program, root, quick):
            self._timed_until = decided + _SHORTEST_RUN
            return None
        compiled = self._compiled.get(mode)
        if compiled is None or compiled.root is not root or compiled.quick != quick:
            renew = self._renew_end if mode is Mode.END else self._renew
            compiled = CompiledPlan(engine, mode, quick, renew, self.finish)
            self._compiled[mode] = compiled
        self._ran_compiled = True
        return compiled, items

    def _is_quick(self, unit: int) -> bool:
        """A job must keep a slow call's result, even if its fixed price spares it the timing."""
        estimator = self._engine.accounts.estimator
        is_written = self._engine.books and self._engine.books.is_paid_for(unit)
        return estimator.is_quick(unit) and not is_written
