"""What asking a check can give, and what is known about one item so far."""

import enum
from collections.abc import Iterator
from typing import Final, NamedTuple, NoReturn


class Unknown(enum.Enum):
    """The type of `UNKNOWN`, which a check returns when it cannot tell.

    >>> def adult(age: int | None) -> bool | Unknown:
    ...     return UNKNOWN if age is None else age >= 18
    >>> adult(None)
    askless.UNKNOWN
    """

    UNKNOWN = "unknown"

    def __bool__(self) -> NoReturn:
        raise TypeError("askless.UNKNOWN is neither true nor false. Test for it with `is`.")

    def __repr__(self) -> str:
        return "askless.UNKNOWN"


UNKNOWN: Final = Unknown.UNKNOWN
"""What a check returns when it cannot tell. The rule treats it as SQL treats a null."""

# The first three are Kleene's truth values in order, so `and` is min and `not` is TRUE - value.
FALSE: Final = 0
MAYBE: Final = 1
TRUE: Final = 2
FAILED: Final = 3
UNASKED: Final = 4

ANSWERS: Final = (False, None, True)
"""How users see each truth value."""


def truth(value: object) -> int:
    """The outcome of a check that returned `value`."""
    if value is UNKNOWN:
        return MAYBE
    return TRUE if value else FALSE


class Outcomes(NamedTuple):
    """The checks that gave each outcome on one item, as masks with a bit for each check."""

    false: int = 0
    unknown: int = 0
    true: int = 0
    failed: int = 0

    @property
    def asked(self) -> int:
        return self.false | self.unknown | self.true | self.failed

    def of(self, check: int) -> int:
        """One check's outcome."""
        for kind, mask in enumerate(self):
            if mask >> check & 1:
                return kind
        return UNASKED

    def after(self, check: int, outcome: int) -> "Outcomes":
        """These outcomes and one more."""
        masks = list(self)
        masks[outcome] |= 1 << check
        return Outcomes(*masks)


def members(mask: int) -> Iterator[int]:
    """The positions of a mask's set bits, in rising order.

    >>> list(members(0b1010))
    [1, 3]
    """
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
