"""A plan's first steps as compiled Python, for checks so quick that overhead matters."""

import functools
import weakref
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from askless.logic.outcomes import MAYBE, UNKNOWN
from askless.runtime.calls.invoke import OWN_BILLING, Result
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.codegen import Mode, Place, Source
from askless.runtime.steps import Step


class Lane:
    """`run` decides an item or a stream, as its mode says, and hands the odd case to `finish`."""

    def __init__(
        self,
        core: Core,
        mode: Mode,
        quick: int,
        renew: Callable[[Any], bool],
        finish: Callable[[Case], Case],
    ) -> None:
        program = core.program
        self.root = core.tree.root
        self.quick = quick
        source = Source(program, self.root, quick, mode)
        places = source.places

        def resume(local: dict[str, Any]) -> bool | None:
            step, called, unit = places[local["at"]]
            case = Case(program, local["item"], step)
            case.values = {each: local[f"r{each}"] for each in called if not program.is_check(each)}
            if unit is not None:
                called += (unit,)
                if local.get("v") is UNKNOWN:
                    case.advance(unit, MAYBE)
                else:
                    case.store(unit, Result(None, local["error"], 0.0, None))
            core.add_unmeasured(called, 1, failed=case.errors)
            return finish(case).answer

        def billing(local: dict[str, Any], price: float) -> None:
            if "at" in local and (unit := places[local["at"]].unit) is not None:
                core.surcharge(unit, price)

        scope: dict[str, Any] = {OWN_BILLING: billing}
        exec(_compile(source.text), scope)
        functions = [program.units[unit].function for unit in source.units]
        self.run: Callable[[Any], Any]
        self.lease: Callable[[int], None]
        self.run, self.lease, read = scope.pop("build")(renew, resume, *functions)
        core.watch(_Counters(source.exits, read, weakref.ref(self.run)))


class _Counters:
    """A lane's counts. They outlive it while a thread or a generator is still running its code."""

    def __init__(
        self, exits: list[Place], read: Callable[[], tuple[float, ...]], run: weakref.ref[Any]
    ) -> None:
        self._exits, self._read, self._run = exits, read, run
        self._taken = read()

    @property
    def finished(self) -> bool:
        return self._run() is None

    def take(self) -> Iterator[tuple[Step, tuple[int, ...], int]]:
        # The counters are never reset, so a reading cannot lose another thread's increment.
        before, self._taken = self._taken, self._read()
        for place, old, new in zip(self._exits, before, self._taken, strict=False):
            if new > old:
                yield place.step, place.called, int(new - old)


@functools.lru_cache(maxsize=64)
def _compile(text: str) -> CodeType:
    return compile(text, "<askless plan>", "exec")
