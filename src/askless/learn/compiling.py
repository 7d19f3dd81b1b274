"""Hot loops, compiled by Numba when they are first needed."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from askless.errors import require

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on the first call, when Numba is loaded too. The machine code is kept on disk.

    It runs under the interpreter's lock, so threads never see an array half updated.
    """
    return cast(Function, lambda *arguments: _dispatcher(function)(*arguments))


def compiled_for(function: Function, arguments: tuple[Any, ...]) -> Function:
    """The machine code for these arguments' types. It checks none, so later ones must match."""
    types = tuple(map(require("numba", "learn").typeof, arguments))
    return cast(Function, _dispatcher(function).compile(types))


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    numba = require("numba", "learn")
    try:
        return numba.njit(function, cache=True)
    except RuntimeError:  # there is no folder that it may write to
        return numba.njit(function)
