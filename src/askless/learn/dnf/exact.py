"""Search for a 3-term DNF that fits every row. It needs few rows, and is NP-hard.

Each true row is given to one term, which keeps the literals that all of its rows share. A term
may never cover a false row. The search branches on the row that the fewest terms can take.
"""

from typing import Literal

import numpy as np

from askless.learn.compiling import compiled
from askless.learn.dnf.bits import Bools, Groups, Words, any_all, literals, pack, unpack

Status = Literal["fits", "no formula", "ran out"]

_STATUSES: tuple[Status, ...] = ("fits", "no formula", "ran out")
_FITS, _NO_FORMULA, _RAN_OUT = range(3)
_TERMS = 3
_NEVER = 1 << 30


def search_terms(true: Bools, false: Bools, budget: int) -> tuple[Groups, Status]:
    """Terms that cover no false row: all true ones if they fit, or else the most that it saw."""
    true, false = literals(true), literals(false)
    impossible = pack(np.ones((1, true.shape[1]), np.bool_))[0]
    most_depth = min(len(true), _TERMS * true.shape[1])  # each step drops a literal
    empty = np.tile(impossible, (_TERMS, 1))
    terms, status = _search(pack(true), pack(false), empty, most_depth, budget)
    used = [unpack(term, true.shape[1]) for term in terms if (term != impossible).any()]
    return _needed([_shortened(term, false) for term in used], true), _STATUSES[status]


def _needed(terms: Groups, true: Bools) -> Groups:
    """Drop terms whose true rows the others cover. Long terms are the likeliest to overfit."""
    covered = any_all(terms, true).sum()
    for term in sorted(terms, key=len, reverse=True):
        others = terms.copy()
        others.remove(term)
        if any_all(others, true).sum() == covered:
            terms = others
    return sorted(terms)


def _shortened(term: Bools, false: Bools) -> tuple[int, ...]:
    """A few of a term's literals that still reject every false row, by greedy set cover."""
    shared = np.flatnonzero(term)
    rejects = ~false[:, shared]
    kept = []
    while len(rejects):
        best = rejects.sum(axis=0).argmax()
        kept.append(int(shared[best]))
        rejects = rejects[~rejects[:, best]]
    return tuple(sorted(kept))


@compiled
def _search(
    true: Words, false: Words, terms: Words, most_depth: int, budget: int
) -> tuple[Words, int]:
    """Written as plain loops: Numba takes many seconds to compile operations on whole arrays."""
    rows, words = true.shape
    best, fewest_left = terms.copy(), rows
    sizes = np.zeros(_TERMS, np.int64)

    # The depths at which a row came to be covered, or barred from a term. Undoing clears them.
    covered = np.full(rows, _NEVER)
    barred = np.full((_TERMS, rows), _NEVER)
    # For each depth: the row, the term that holds it, and that term as it was.
    row_at = np.zeros(most_depth + 1, np.int64)
    term_at = np.full(most_depth + 1, -1)
    before = np.empty((most_depth + 1, words), np.uint64)

    def would_cover_false(term: int, row: int) -> int:
        """The position of a false row that the term would cover with this row, or -1."""
        for other in range(len(false)):
            for word in range(words):
                if terms[term, word] & true[row, word] & ~false[other, word]:
                    break
            else:
                return other
        return -1

    def covers(term: int, row: int) -> bool:
        missing = np.uint64(0)
        for word in range(words):
            missing |= terms[term, word] & ~true[row, word]
        return bool(missing == 0)

    for row in range(rows):
        if would_cover_false(0, row) >= 0:  # the same row is both true and false
            barred[0, row] = barred[1, row] = barred[2, row] = -1
    depth = 0
    while depth >= 0:
        row, term = row_at[depth], term_at[depth]
        if term >= 0:
            for word in range(words):
                terms[term, word] = before[depth, word]
            sizes[term] -= 1
            for other in range(rows):
                if covered[other] == depth:
                    covered[other] = _NEVER
                if barred[term, other] == depth:
                    barred[term, other] = _NEVER
        # Empty terms are all alike, so only the first is tried.
        term = _TERMS if term >= 0 and sizes[term] == 0 else term + 1
        while term < _TERMS and barred[term, row] != _NEVER:
            term += 1
        if term == _TERMS:
            depth -= 1
            continue
        if budget <= 0:
            return best, _RAN_OUT

        term_at[depth] = term
        for word in range(words):
            before[depth, word] = terms[term, word]
            terms[term, word] &= true[row, word]
        sizes[term] += 1
        budget -= rows
        left, fewest_choices = 0, _TERMS + 1
        for other in range(rows):
            if covered[other] != _NEVER:
                continue
            if covers(term, other):
                covered[other] = depth
                continue
            if barred[term, other] == _NEVER:
                clash = would_cover_false(term, other)
                budget -= len(false) if clash < 0 else clash + 1
                if clash >= 0:
                    barred[term, other] = depth
            left += 1
            choices = 0
            for each in range(_TERMS):
                choices += barred[each, other] == _NEVER
            if choices < fewest_choices:
                fewest_choices, row_at[depth + 1] = choices, other
        if left < fewest_left:
            best, fewest_left = terms.copy(), left
        if left == 0:
            return best, _FITS
        depth += 1
        term_at[depth] = -1
    return best, _NO_FORMULA
