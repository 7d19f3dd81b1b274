"""Decides one item against the clock: in turn while there is time, side by side when there is not.

Each check that still matters starts as late as it safely can, so a generous deadline costs nothing.
"""

import asyncio
from functools import reduce
from operator import or_

from askless.logic.outcomes import members
from askless.logic.status import Status
from askless.runtime.calls.invoke import REFUSED, Result
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.dispatch import Dispatcher

_CAUTION = 1.5  # allow a check this multiple of its recent latency
_SPARE = 0.1  # and this share of the deadline


async def race(
    engine: Engine, dispatcher: Dispatcher, evaluation: Evaluation, seconds: float
) -> None:
    """Advance an item until it has nothing to call, or some seconds have passed."""
    loop = asyncio.get_running_loop()
    ends = loop.time() + seconds
    running: dict[int, asyncio.Task[Result]] = {}
    dropped: list[asyncio.Task[Result]] = []
    unaffordable: set[int] = set()

    def start(unit: int) -> None:
        if unit not in running:
            running[unit] = asyncio.create_task(dispatcher.fetch(evaluation, unit))

    try:
        while (unit := engine.next_unit(evaluation)) is not None:
            left = ends - loop.time()
            if left <= 0:
                evaluation.give_up(f"The deadline of {seconds:g} s passed.")
                return
            if unit in unaffordable:
                evaluation.store(unit, REFUSED)
                return
            start(unit)
            status = Status(engine.program.formula, evaluation.step.outcomes)
            useful, pause = 1 << unit | _may_be_called(evaluation, status), left
            for check in members(status.askable | status.wanted):
                wait = left - _time_needed(engine, evaluation, status, check, seconds)
                early = evaluation.first_missing(check)
                if wait > 0:
                    pause = min(pause, wait)
                elif early not in evaluation.errors and early not in unaffordable:
                    start(early)
            for idle in [each for each in running if not useful >> each & 1]:
                dropped.append(running.pop(idle))
                dropped[-1].cancel()
                evaluation.stop_exploring()  # or the plan might ask for it again

            await asyncio.wait(running.values(), timeout=pause, return_when="FIRST_COMPLETED")
            for done in [each for each, task in running.items() if task.done()]:
                result = running.pop(done).result()
                if result is REFUSED:  # Only the call that the plan needs may end the item.
                    unaffordable.add(done)
                else:
                    evaluation.store(done, result)
    finally:
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), *dropped, return_exceptions=True)


def _may_be_called(evaluation: Evaluation, status: Status) -> int:
    """A mask of the units that could yet be needed, perhaps once a guard has turned out true."""
    formula = evaluation.program.formula
    checks = reduce(or_, map(formula.mentions, formula.always), status.matters)
    checks &= ~status.outcomes.asked
    return reduce(or_, (evaluation.program.needs[check] for check in members(checks)), checks)


def _time_needed(
    engine: Engine, evaluation: Evaluation, status: Status, check: int, deadline: float
) -> float:
    """How long before the end a check must start, for it and for the checks that it guards."""
    program = engine.program
    guarded = [
        other
        for other, guards in program.formula.guard_checks.items()
        if guards >> check & 1 and status.matters >> other & 1
    ]
    units = {unit for each in (check, *guarded) for unit in program.calls_for(each)}
    latencies = [
        engine.accounts.estimator.latencies[unit] for unit in units - evaluation.values.keys()
    ]
    if not all(latencies):
        return (1 - _SPARE) * deadline
    return _CAUTION * sum(latencies) + _SPARE * deadline
