"""Counting in every row of a sample at once. A set of rows is a bit mask."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_


class Tally:
    """A binary counter for each row, which tells the rows that have been counted often enough.

    >>> twice = Tally(2, rows=0b111)
    >>> twice.add(0b011), twice.add(0b110)
    (0, 2)
    """

    def __init__(self, count: int, rows: int) -> None:
        self.reached = rows if count <= 0 else 0
        self._rows = rows
        # The counters start `count` short of overflowing, so no comparison is ever needed.
        width = max(count - 1, 0).bit_length()
        self._digits = [rows if -count >> place & 1 else 0 for place in range(width)]

    def add(self, rows: int) -> int:
        """Count some rows once more, and return all that have `reached` the count."""
        carry = rows & self._rows
        for place, digit in enumerate(self._digits):
            if not carry:
                break
            self._digits[place], carry = digit ^ carry, digit & carry
        self.reached |= carry
        return self.reached


def at_least(count: int, sets: Sequence[int], rows: int) -> int:
    """Those of `rows` that lie in `count` or more of `sets`."""
    if count > len(sets):
        return 0
    if count == len(sets):
        return reduce(and_, sets, rows)
    if count == 1:
        return reduce(or_, sets) & rows
    tally = Tally(count, rows)
    for each in sets:
        tally.add(each)
    return tally.reached
