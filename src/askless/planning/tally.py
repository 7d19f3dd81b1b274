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

    def add(self, rows: int, weight: int = 1) -> int:
        """Add a weight to some rows' counters, and return all that have `reached` the count."""
        rows, carry = rows & self._rows, 0
        for place, digit in enumerate(self._digits):
            if not (carry or (weight and rows)):
                break
            if weight & 1:
                differ = digit ^ rows
                self._digits[place], carry = differ ^ carry, digit & rows | differ & carry
            else:
                self._digits[place], carry = digit ^ carry, digit & carry
            weight >>= 1
        self.reached |= rows if weight else carry
        return self.reached


def at_least(count: int, sets: Sequence[int], weights: Sequence[int], rows: int) -> int:
    """Those of `rows` for which the weights of the `sets` that hold them add up to `count`."""
    if count > (total := sum(weights)):
        return 0
    if count == total:
        return reduce(and_, sets, rows)
    if count == 1:
        return reduce(or_, sets) & rows
    tally = Tally(count, rows)
    for each, weight in zip(sets, weights, strict=True):
        tally.add(each, weight)
    return tally.reached
