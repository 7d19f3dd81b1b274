"""Rows of literals as bitsets. Literal 2i is variable i, and 2i + 1 its negation."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]
Groups = list[tuple[int, ...]]
"""The literals of each term of a DNF, or of each clause of a CNF."""


def literals(bits: Bools) -> Bools:
    """Each row's value of every literal."""
    return np.stack([bits, ~bits], axis=2).reshape(len(bits), 2 * bits.shape[1])


def pack(rows: Bools) -> Words:
    """Each row as 64-bit words, padded with zeros."""
    packed = np.packbits(rows, axis=1)
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)])).view(np.uint64)


def unpack(words: Words, width: int) -> Bools:
    """One packed row as Booleans."""
    return np.unpackbits(words.view(np.uint8), count=width).view(np.bool_)


def any_all(groups: Groups, values: Bools) -> Bools:
    """For each row of values of literals, whether some group is all true."""
    columns = pack(values.T)
    found = np.zeros(columns.shape[1], np.uint64)
    for group in groups:
        found |= np.bitwise_and.reduce(columns[list(group)])
    return unpack(found, len(values))
