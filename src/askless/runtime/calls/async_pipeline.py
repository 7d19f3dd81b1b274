"""The same pipeline on an event loop, which it never blocks."""

from askless.runtime.calls.async_limited import Gate, ainvoke_limited
from askless.runtime.calls.call import Call


async def amake(call: Call, gate: Gate) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    try:
        while (arguments := call.next_arguments()) is not None:
            call.accept(await ainvoke_limited(call, arguments, gate))
    finally:
        call.close()
