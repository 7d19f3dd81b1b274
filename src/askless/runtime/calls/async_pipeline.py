"""The same pipeline on an event loop, which it never blocks."""

import asyncio

from askless.runtime.calls.async_limited import Gate, ainvoke_limited
from askless.runtime.calls.call import Call, next_pause
from askless.runtime.calls.queued import QueuedCall


async def amake(call: Call, gate: Gate) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    if isinstance(call, QueuedCall):
        return await _await_queue(call)
    pause = 0.0
    while True:
        try:
            while (arguments := call.next_arguments()) is not None:
                call.accept(await ainvoke_limited(call, arguments, gate))
        finally:
            call.close()
        if not call.waiting:
            return None
        await asyncio.sleep(pause)
        pause = next_pause(pause)


async def _await_queue(call: QueuedCall) -> None:
    """A step that is under way cannot be cancelled, and must end before the call is closed."""
    pauses = call.pauses()
    try:
        while True:
            step = asyncio.create_task(asyncio.to_thread(next, pauses, None))
            if (pause := await asyncio.shield(step)) is None:
                return
            await asyncio.sleep(pause)
    finally:
        await asyncio.wait([step])
        pauses.close()
