"""Learn a 3-term DNF as the 3-CNF that it equals: keep each clause that no true row breaks.

This takes O(d³) time whatever the target. It needs more rows, to break every clause that is wrong.
"""

import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError
from askless.learn.compiling import compiled
from askless.learn.dnf.bits import Bools, Groups, Words, literals, pack
from askless.logic.expression import MAX_SIZE

MAX_VARIABLES = 2_000  # 10¹⁰ triples of literals
MAX_CLAUSES = MAX_SIZE // 3


def surviving_clauses(true: Bools) -> Groups:
    """The clauses of up to three literals that every row satisfies, and no shorter one implies."""
    rows, variables = true.shape
    if variables > MAX_VARIABLES:
        raise InputError(
            f'method="cnf" takes up to {MAX_VARIABLES:,} variables, not {variables:,}. '
            'Drop columns, or use method="exact".'
        )
    # Sorted rows would make the first word a poor filter. The result does not depend on order.
    true = true[np.random.default_rng(0).permutation(rows)]
    clauses = _eliminate(np.ascontiguousarray(pack(~literals(true).T).T), MAX_CLAUSES + 1)
    if len(clauses) > MAX_CLAUSES:
        raise InputError(
            f"With {rows:,} true rows, over {MAX_CLAUSES:,} clauses survive, which is more than "
            'a rule can hold. Give method="cnf" more rows, or use method="exact".'
        )
    return [tuple(dict.fromkeys(clause)) for clause in clauses.tolist()]


@compiled
def _eliminate(false_on: Words, most: int) -> NDArray[np.int64]:
    """`false_on[:, literal]` holds the rows where it is false. A short clause repeats its last."""
    words, width = false_on.shape
    clauses = np.empty((most, 3), np.int64)
    count = 0

    def holds(a: int, b: int, c: int) -> bool:
        for word in range(words):
            if false_on[word, a] & false_on[word, b] & false_on[word, c]:
                return False
        return True

    # A pair that always holds, as a literal does with its negation, needs no third.
    settled = np.empty((width, width), np.bool_)
    for a in range(width):
        for b in range(a, width):
            settled[a, b] = holds(a, b, b)
    first = false_on[0]
    for a in range(width):
        for b in range(a, width):
            if settled[a, b]:
                if a == b or not (a ^ 1 == b or settled[a, a] or settled[b, b]):
                    clauses[count, 0], clauses[count, 1], clauses[count, 2] = a, b, b
                    count += 1
                    if count == most:
                        return clauses
            elif a != b:
                both = first[a] & first[b]
                for c in range(b + 1, width):
                    if both & first[c] or settled[a, c] or settled[b, c] or not holds(a, b, c):
                        continue
                    clauses[count, 0], clauses[count, 1], clauses[count, 2] = a, b, c
                    count += 1
                    if count == most:
                        return clauses
    return clauses[:count]
