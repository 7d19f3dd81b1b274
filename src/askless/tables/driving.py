"""Carries out a goal's rounds, in this thread or on an event loop."""

from collections import deque
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from askless.runtime.calls.call import Gather
from askless.runtime.engine import Engine
from askless.runtime.executors.batches import BatchExecutor
from askless.tables.buying import Rounds

if TYPE_CHECKING:
    from askless.runtime.executors.tasks import AsyncExecutor


def drive(engine: Engine, rounds: Rounds[None], gather: Gather) -> None:
    with closing(rounds):
        for evaluations in rounds:
            deque(BatchExecutor(engine, gather).run(evaluations), maxlen=0)


async def adrive(
    tasks: "AsyncExecutor", rounds: Rounds[None], gather: Gather, concurrency: int
) -> None:
    """Choosing a round takes a while, in which the loop must stay free."""
    import asyncio

    choosing = None
    try:
        while True:
            choosing = asyncio.create_task(asyncio.to_thread(next, rounds, None))
            if (evaluations := await asyncio.shield(choosing)) is None:
                return
            await tasks.advance(evaluations, concurrency, gather)
    finally:
        if choosing:  # A thread cannot be cancelled.
            with suppress(Exception):
                await choosing
        rounds.close()
