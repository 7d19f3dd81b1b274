"""The ledger of a table in blocks, whose list is never in one place.

Each proposal has a position, which is fixed before the coins. In that order, the blocks' lists
make one. Every item tosses its own coin, so the blocks' catches together are that list's, and a
`TableLedger`'s verdicts hold for it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_ledger import (
    Extent,
    TableLedger,
    Test,
    Verdict,
    bounds_on,
    verdict_on,
)
from askless.budget.guarantee.table_limits import Bounds, Integers, Mistake

END = 1 << 63
"""Beyond every position."""


class Account(NamedTuple):
    """What some blocks' own ledgers show, by position."""

    extents: Mapping[Mistake, Extent]
    found: Mapping[Test, int]

    @classmethod
    def of(
        cls,
        ledger: TableLedger,
        positions: Integers,
        shortcuts: Integers,
        kinds: Sequence[Mistake],
        verdicts: Mapping[Test, Verdict],
    ) -> "Account":
        extents = {}
        for kind in kinds:
            items, last = ledger.extent(kind, shortcuts)
            extents[kind] = Extent(items, int(positions[last]) if items else -1)
        ends = {test: before(positions, each.end) for test, each in verdicts.items()}
        return cls(extents, {test: ledger.found(test, end) for test, end in ends.items()})

    def plus(self, other: "Account") -> "Account":
        pairs = ((kind, own, other.extents[kind]) for kind, own in self.extents.items())
        return Account(
            {kind: Extent(a.items + b.items, max(a.last, b.last)) for kind, a, b in pairs},
            {test: found + other.found[test] for test, found in self.found.items()},
        )

    def bounds(self, verdicts: Mapping[Test, Verdict]) -> Bounds:
        """Once it covers every block."""
        mended = (
            (test, Verdict(end, unseen - self.found[test]))
            for test, (end, unseen) in verdicts.items()
        )
        return bounds_on(self.extents, mended)


def pooled(test: Test, catches: Sequence[Integers]) -> tuple[Integers, Verdict]:
    """The positions of all a test's catches, from those of every block, and what they show."""
    merged = np.sort(np.concatenate(catches))
    return merged, verdict_on(test, merged, END)


def before(positions: Integers, end: int) -> int:
    """How many of some sorted positions lie before another."""
    return len(positions) if end >= END else int(positions.searchsorted(end))
