"""Calls a user's function from ordinary code: cap, limit, invoke and account, in that order."""

from askless.runtime.calls.call import Call
from askless.runtime.calls.limited import invoke_limited


def complete(call: Call) -> None:
    """Make a call, and give each of its items its result."""
    make(call)
    for evaluation, result in call.results.items():
        evaluation.store(call.unit, result)


def make(call: Call) -> None:
    """Make a call, and leave its items' results in `call.results`."""
    try:
        while (arguments := call.next_arguments()) is not None:
            call.accept(invoke_limited(call.function, arguments))
    finally:
        call.close()
