"""Outcomes of many items, as one bitset for each check. A set of rows is a Python integer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from askless.logic.formula import Literal
from askless.logic.outcomes import FALSE, MAYBE, TRUE

Table = NDArray[np.uint8]
"""A row for each item and a column for each check, holding outcomes."""
Floats = NDArray[np.float64]

_BLOCK_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Sample:
    """For each check, the rows where it is true, false and unknown. It fails in the rest."""

    size: int
    true: list[int]
    false: list[int]
    unknown: list[int]
    weights: Floats | None = None
    """Each row's probability, where they are not all equal."""

    @classmethod
    def of(cls, table: Table, weights: Floats | None = None) -> "Sample":
        true = rows_with(table, TRUE)
        if np.bitwise_or.reduce(table, axis=None) in (FALSE, TRUE):  # There is no other outcome.
            rows = (1 << len(table)) - 1
            false, unknown = [rows ^ each for each in true], [0] * len(true)
        else:
            false, unknown = rows_with(table, FALSE), rows_with(table, MAYBE)
        shares = None if weights is None else weights / weights.sum()
        return cls(len(table), true, false, unknown, shares)

    @cached_property
    def rows(self) -> int:
        return (1 << self.size) - 1

    def mass(self, rows: int) -> float:
        """The probability of a set of rows."""
        if self.weights is None:
            return rows.bit_count() / self.size
        return float(self.weights @ flags([rows], self.size)[0])

    def where(self, literal: Literal, value: bool = True) -> int:
        """The rows in which a literal has a value."""
        return (self.false if literal.negated == value else self.true)[literal.check]


def rows_with(table: Table, outcome: int) -> list[int]:
    """For each check, the rows that have an outcome.

    Packing eight rows to a byte before transposing, in blocks that fit the cache, is many times
    quicker on a large table than packing its columns.
    """
    size, checks = table.shape
    packed = np.empty((checks, (size + 7) // 8), np.uint8)
    step = 8 * max(_BLOCK_CELLS // (8 * checks or 1), 64)
    for start in range(0, size, step):
        found = (table[start : start + step] == outcome).view(np.uint8)
        octets = found[::8].copy()
        for bit in range(1, 8):
            each = found[bit::8]
            octets[: len(each)] |= each * np.uint8(1 << bit)
        packed[:, start // 8 : start // 8 + len(octets)] = octets.T
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def bitsets(matrix: NDArray[np.bool_]) -> list[int]:
    """Each row of a Boolean matrix as an integer."""
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def flags(masks: list[int], width: int) -> NDArray[np.bool_]:
    """Integers as the rows of a Boolean matrix: the inverse of `bitsets`."""
    length = (width + 7) // 8
    packed = np.frombuffer(b"".join(mask.to_bytes(length, "little") for mask in masks), np.uint8)
    bits = np.unpackbits(packed.reshape(len(masks), length), axis=1, count=width, bitorder="little")
    return bits.view(np.bool_)
