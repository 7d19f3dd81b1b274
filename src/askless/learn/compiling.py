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

    @cache
    def build() -> Any:
        numba = require("numba", "learn")
        try:
            return numba.njit(function, cache=True)
        except RuntimeError:  # there is no folder that it may write to
            return numba.njit(function)

    return cast(Function, lambda *arguments: build()(*arguments))
