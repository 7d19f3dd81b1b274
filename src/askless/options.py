"""Check the value of an option, so that every part refuses it in the same words."""

import math
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real

from askless.errors import InputError, suggest


def whole(value: object, name: str, least: int = 1, most: float = math.inf) -> int:
    number = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if number is None or not least <= number <= most:
        reach = "up" if most == math.inf else f"to {most:,}"
        raise InputError(f"{name} must be a whole number from {least} {reach}, not {value!r}.")
    return number


def positive(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1e100:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def within(value: object, name: str, low: float = 0, high: float = 1) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def amount(value: object, name: str) -> float:
    """A cost or a price, which may be a `Decimal`."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 <= (number := float(value)) < 1e100:
        raise InputError(f"{name} must be finite and not negative, but is {value!r}.")
    return number


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f'No {name} is named "{value}". {suggest(str(value), choices)}')
    return value
