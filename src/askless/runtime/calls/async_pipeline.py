"""The same pipeline on an event loop, which it never blocks."""

import asyncio

from askless.runtime.calls.async_limited import Gate, ainvoke_limited
from askless.runtime.calls.call import Call, next_pause


async def amake(call: Call, gate: Gate) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    pause = 0.0
    while True:
        try:
            while (arguments := call.next_arguments()) is not None:
                call.accept(await ainvoke_limited(call, arguments, gate))
        finally:
            call.close()
        if not call.waiting:
            return
        await asyncio.sleep(pause)
        pause = next_pause(pause)
