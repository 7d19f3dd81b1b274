"""Calls a user's function from ordinary code: cache, cap, limit, retry, invoke and account."""

import time

from askless.runtime.calls.call import Call, next_pause
from askless.runtime.calls.limited import invoke_limited


def complete(call: Call) -> None:
    """Make a call, and give each of its items its result."""
    make(call)
    for evaluation, result in call.results.items():
        evaluation.store(call.unit, result)


def make(call: Call) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    pause = 0.0
    while True:
        try:
            while (arguments := call.next_arguments(blocks=True)) is not None:
                call.accept(invoke_limited(call.function, arguments, call.renew))
        finally:
            call.close()
        if not call.waiting:
            return
        time.sleep(pause)
        pause = next_pause(pause)
