"""Which of a check's values are outcomes. Python would take most wrong ones for true."""

import math
from collections.abc import AsyncIterator, Iterator
from decimal import Decimal
from enum import Enum
from inspect import isawaitable, iscoroutine
from numbers import Real
from reprlib import repr as abridged
from typing import Any

import numpy as np

from askless.errors import InputError
from askless.logic.outcomes import FALSE, MAYBE, TRUE, UNKNOWN, truth
from askless.runtime.checks import Unit
from askless.runtime.labels import plain_label
from askless.store.reasons import bare

VARYING = (str, float, np.floating, np.ndarray, Decimal)
"""The types whose values may or may not be outcomes, for a check that is not costly."""

_FALSE_WORDS = {"no", "false", "n", "0", "fail", "failed", "none", "null"}


class WrongReturn(InputError, TypeError):
    """A fault of the function and not of an item, so no retry would help."""


def outcome_of(value: object, check: Unit, *, charged: bool = False) -> int:
    """The outcome of a check that returned a value. A call that `charged` is a costly one."""
    if check.gives_labels:
        return _outcome_of_label(value, check)
    if value is True or value is False:
        return TRUE if value else FALSE
    if fault := _fault(value := bare(value), check.is_costly or charged):
        if iscoroutine(value):  # Or Python would add a warning of its own.
            value.close()
        raise WrongReturn(f'The check "{check.name}" returned {fault}')
    return truth(value)


def _outcome_of_label(value: object, check: Unit) -> int:
    try:
        return MAYBE if plain_label(value) is None else TRUE
    except TypeError as fault:
        raise WrongReturn(
            f'"{check.name}" returned {fault}, which is not a label. '
            "Return text, a number, a set of tags, or None if it cannot tell."
        ) from None


def _fault(value: Any, is_costly: bool) -> str | None:
    """What is wrong with a value, and the fix."""
    if value is None or value is UNKNOWN:
        return None
    if getattr(value, "shape", None) == ():  # A scalar of NumPy, PyTorch or the like.
        value = value.item()
    if isinstance(value, Real | Decimal) and not isinstance(value, Enum):
        is_nan = isinstance(value, float | Decimal) and math.isnan(value)
        return "NaN. Return askless.UNKNOWN if it cannot tell." if is_nan else None
    if isinstance(value, str):
        if not (is_costly or value.strip(" \t\r\n.!*\"'").lower() in _FALSE_WORDS):
            return None
        return (
            f"the text {abridged(value)}, which is not an outcome. "
            "Return True or False, as in reply.strip().lower() == 'yes'."
        )
    if isawaitable(value):
        return "an awaitable. Await it first."
    if isinstance(value, Iterator | AsyncIterator):
        return "a generator or an iterator, which is always true. Put it in any(...) or all(...)."
    if isinstance(value, BaseException):
        return f"the exception {type(value).__name__}, which is always true. Raise it."
    if not is_costly or type(value).__name__.lstrip("_") == "Match":  # of re, regex or re2
        return None
    return (
        f"a value of type {type(value).__name__}, which is not an outcome. Return the Boolean in "
        "it. To keep all of it, make the function an askless.resource, and test that in a check."
    )
