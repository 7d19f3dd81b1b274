"""How askless refuses bad input: one error type, whose message names the cause and the fix."""

import difflib
import importlib
import sys
import warnings
from collections.abc import Iterable
from types import FrameType, ModuleType
from typing import Any

from askless.redaction import credentials_sent, redact


class InputError(ValueError):
    """A rule, file or option that askless cannot use."""


class SpendingCapError(RuntimeError):
    """`max_spend` has left items undecided. What was decided has been delivered or saved.

    Attributes:
        partial: What a call that gives one result, such as a dataframe, would have returned.
        undecided: The items that a stream had read, and could not decide.
    """

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial
        self.undecided: list[Any] = []


class InputWarning(UserWarning):
    """askless can go on with a rule or a file, but perhaps not as its owner expects."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists a few.

    >>> suggest("toxc", ["long", "toxic"])
    'Did you mean "toxic"?'
    """
    names = list(choices)
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"


def describe(error: BaseException) -> str:
    """An exception from a user's code, on one line and with no credentials."""
    message = " ".join(str(error).encode(errors="backslashreplace").decode().split())
    if isinstance(error, InputError):
        return message
    message = redact(message, credentials_sent(error))
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def caller_level() -> int:
    """The `stacklevel` at which a warning from the calling function points at the user's code."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("askless."):
        frame, level = frame.f_back, level + 1
    return level


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=caller_level())


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, from askless's {extra} extra. "
            f'In the askless checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
