"""The numbers of a scorecard. They are fractions, so that sums are exact at the threshold."""

import math
import re
from collections.abc import Sequence
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from numbers import Real

from askless.errors import InputError

MAX_DIGITS = 100

NUMBER = re.compile(r"[-+]?([0-9]+/0*[1-9][0-9]*|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)")
Points = float | Decimal | Fraction

_TOO_LARGE = 10**MAX_DIGITS


def exact(number: object) -> Fraction:
    """A number as a fraction. A float counts as the decimal that it prints as.

    >>> exact(0.1) + exact(0.2) == exact(0.3)
    True
    """
    if isinstance(number, bool) or not isinstance(number, Real | Decimal):
        raise TypeError(f"A scorecard's threshold and weights are numbers, and {number!r} is not.")
    return Fraction(number) if isinstance(number, int | Fraction) else read(str(number))


def read(text: str) -> Fraction:
    """The number that `spell` gives some text for."""
    if not NUMBER.fullmatch(text):
        raise InputError(f"A scorecard's threshold and weights must be finite, and {text} is not.")
    exponent = text.lower().partition("e")[2]
    if len(text) > 5 * MAX_DIGITS or abs(int(exponent or 0)) > 5 * MAX_DIGITS:
        raise _too_many_digits()
    return Fraction(text)


def spell(number: Fraction) -> str:
    """A number as rule text spells it: as a decimal, if it is one.

    >>> print(*map(spell, [Fraction(300), Fraction(-3, 2), Fraction(1, 3)]))
    300 -1.5 1/3
    """
    try:
        return f"{Context(4 * MAX_DIGITS, traps=[Inexact]).divide(*number.as_integer_ratio()):f}"
    except Inexact:
        return str(number)


def whole(numbers: Sequence[Fraction]) -> list[int]:
    """Whole numbers in the same proportions."""
    scale = 1
    for number in numbers:
        if (scale := math.lcm(scale, number.denominator)) >= _TOO_LARGE:
            raise _too_many_digits()
    scaled = [int(number * scale) for number in numbers]
    if max(map(abs, scaled)) >= _TOO_LARGE:
        raise _too_many_digits()
    return scaled


def _too_many_digits() -> InputError:
    return InputError(f"A scorecard's numbers need over {MAX_DIGITS} digits to add up. Round them.")
