"""A plan's first steps as compiled Python, for checks so quick that overhead matters."""

import functools
import weakref
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from askless.logic.outcomes import UNKNOWN
from askless.runtime.calls.invoke import OWN_BILLING, UNTIMED, Result
from askless.runtime.calls.limited import refuse_awaitable
from askless.runtime.calls.outcomes import VARYING, outcome_of
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.codegen import Exit, GeneratedCode, Mode
from askless.runtime.steps import Step


class CompiledPlan:
    """`run` decides an item or a stream, as its mode says. Anything unusual goes to `finish`."""

    def __init__(
        self,
        engine: Engine,
        mode: Mode,
        quick: int,
        renew: Callable[[Any], object],
        finish: Callable[[Evaluation], Evaluation],
    ) -> None:
        program = engine.program
        self.root = engine.policy.tree.root
        self.quick = quick
        code = GeneratedCode(program, self.root, quick, mode)
        places = code.places
        last_charged = (0, -1)
        vetted: set[type] = set()

        def vet(value: object, at: int) -> bool:
            outcome_of(value, program.units[places[at].unit or 0])
            if not isinstance(value, VARYING):
                vetted.add(type(value))
            return bool(value)

        def resume(local: dict[str, Any]) -> Evaluation:
            step, called, unit = places[local["at"]]
            evaluation = Evaluation(program, local["item"], step)
            for each in called:
                engine.record(each, UNTIMED, 1)
                if not program.is_check(each):
                    evaluation.values[each] = local[f"r{each}"]
            if unit is not None:
                value = local.get("v")
                result = Result(value) if value is UNKNOWN else Result(error=local["error"])
                engine.record(unit, result, 1)
                refuse_awaitable(program.units[unit], value)
                evaluation.store(unit, result)
            return finish(evaluation)

        def charge(local: dict[str, Any], price: float) -> None:
            nonlocal last_charged
            if "at" in local and (unit := places[local["at"]].unit) is not None:
                engine.collect()
                # The call will be counted at its usual price, which its first charge replaces.
                if last_charged != (call := (unit, engine.accounts.items)):
                    last_charged = call
                    price -= engine.accounts.estimator.uncharged(unit)[0]
                engine.record(unit, Result(charged=price), 0)

        scope: dict[str, Any] = {OWN_BILLING: charge}
        exec(_compile(code.text), scope)
        functions = [program.units[unit].function for unit in code.units]
        self.run: Callable[[Any], Any]
        self.allow: Callable[[int], None]
        """Sets how many items `run` takes, one call at a time, before it calls `renew`."""
        build = scope.pop("build")
        self.run, self.allow, read = build(renew, resume, vet, vetted, code.exits, *functions)
        engine.collect(_ExitCounts(code.exits, read, weakref.ref(self.run)))


class _ExitCounts:
    """These outlive the plan while a thread or a generator is still running its code."""

    def __init__(
        self, exits: list[Exit], read: Callable[[], tuple[float, ...]], run: weakref.ref[Any]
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
