"""Decides one item against the clock: in turn while there is time, side by side when there is not.

Each check that still matters starts as late as it safely can, so a generous deadline costs nothing.
"""

import asyncio
from functools import reduce
from operator import or_

from askless.logic.outcomes import members
from askless.logic.status import Status
from askless.runtime.calls.invoke import Result
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.dispatch import Dispatcher

_CAUTION = 1.5  # allow a check this multiple of its recent latency
_SPARE = 0.1  # and this share of the deadline


async def race(core: Core, dispatcher: Dispatcher, case: Case, seconds: float, ends: float) -> None:
    """Advance a case until it has nothing to call, or the loop's clock reaches `ends`."""
    loop = asyncio.get_running_loop()
    running: dict[int, asyncio.Task[Result]] = {}
    dropped: list[asyncio.Task[Result]] = []

    def start(unit: int) -> None:
        if unit not in running:
            running[unit] = asyncio.create_task(dispatcher.fetch(case, unit))

    def next_unit() -> int | None:
        unit = case.next_unit()
        if case.stopped and running:
            # Decline the shortcut. If the ledger refused it, cancelled calls would have to repeat.
            case.stopped = False
            return case.next_unit()
        return unit

    try:
        while (unit := next_unit()) is not None:
            left = ends - loop.time()
            if left <= 0:
                case.give_up(f"The deadline of {seconds:g} s passed.")
                return
            start(unit)
            status = Status(core.program.formula, case.step.outcomes)
            useful, pause = 1 << unit | _may_be_called(case, status), left
            for check in members(status.askable | status.wanted):
                wait = left - _time_needed(core, case, status, check, seconds)
                early = case.first_missing(check)
                if wait > 0:
                    pause = min(pause, wait)
                elif early not in case.errors and core.reserve([case], early):
                    start(early)
            for idle in [each for each in running if not useful >> each & 1]:
                dropped.append(running.pop(idle))
                dropped[-1].cancel()
                case.stop_exploring()  # or the plan might ask for it again

            await asyncio.wait(running.values(), timeout=pause, return_when="FIRST_COMPLETED")
            for done in [each for each, task in running.items() if task.done()]:
                case.store(done, running.pop(done).result())
    finally:
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), *dropped, return_exceptions=True)


def _may_be_called(case: Case, status: Status) -> int:
    """A mask of the units that could yet be needed, perhaps once a guard has turned out true."""
    formula = case.program.formula
    checks = reduce(or_, map(formula.mentions, formula.always), status.matters)
    checks &= ~status.outcomes.asked
    return reduce(or_, (case.program.needs[check] for check in members(checks)), checks)


def _time_needed(core: Core, case: Case, status: Status, check: int, deadline: float) -> float:
    """How long before the end a check must start, for it and for the checks that it guards."""
    program = core.program
    guarded = [
        other
        for other, guards in program.formula.guard_checks.items()
        if guards >> check & 1 and status.matters >> other & 1
    ]
    units = {unit for each in (check, *guarded) for unit in program.calls_for(each)}
    latencies = [core.meter.latencies[unit] for unit in units - case.values.keys()]
    if not all(latencies):
        return (1 - _SPARE) * deadline
    return _CAUTION * sum(latencies) + _SPARE * deadline
