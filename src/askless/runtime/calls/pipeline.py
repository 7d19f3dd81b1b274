"""Calls a user's function from ordinary code: cache, cap, limit, retry, invoke and account."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from askless.runtime.calls.call import BatchCall, Call, Gather, next_pause
from askless.runtime.calls.invoke import Result, invoke
from askless.runtime.calls.limited import invoke_limited, refuse_awaitable
from askless.runtime.calls.queued import QueuedCall
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation


def call_for(
    engine: Engine, unit: int, evaluations: Sequence[Evaluation], gather: Gather = list
) -> Call:
    function = engine.program.units[unit]
    if function.batch and not function.service.queue:
        return BatchCall(engine, unit, evaluations, gather)
    return (QueuedCall if function.batch else Call)(engine, unit, evaluations)


def complete_one(engine: Engine, unit: int, evaluation: Evaluation) -> None:
    """Make a call for one item, and give it the result."""
    function = engine.program.units[unit]
    if not function.is_bare or engine.books or engine.accounts.max_spend is not None:
        complete(call_for(engine, unit, (evaluation,)))
        return
    # Only the last two stages have work to do, and a `Call` would take longer than they do.
    result = invoke(function.function, evaluation.arguments(unit))
    refuse_awaitable(function, result.value)
    evaluation.add_cost(unit, engine.record(unit, result, 1))
    evaluation.store(unit, result)


def complete(call: Call) -> None:
    """Make a call, and give each of its items its result."""
    make(call)
    for evaluation, result in call.results.items():
        evaluation.store(call.unit, result)


def make(call: Call) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    if isinstance(call, QueuedCall):
        with closing(call.pauses()) as pauses:
            for pause in pauses:
                time.sleep(pause)
        return
    pause = 0.0
    while True:
        try:
            while (arguments := call.next_arguments(blocks=True)) is not None:
                call.accept(_invoke(call, arguments))
        finally:
            call.close()
        if not call.waiting:
            return
        time.sleep(pause)
        pause = next_pause(pause)


def _invoke(call: Call, arguments: list[Any]) -> Result:
    start = time.perf_counter()
    try:
        return invoke_limited(call.function, arguments, call.renew)
    except (KeyboardInterrupt, SystemExit):  # The service may well finish the work, and bill it.
        call.account(Result(seconds=time.perf_counter() - start, cut_short=True))
        raise
