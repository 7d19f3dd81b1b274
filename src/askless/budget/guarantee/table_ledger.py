"""The ledger of a whole table: a random sample bounds the mistakes in a list of proposals.

The list, its order and the tests are fixed first. Then each item tosses a coin. A test keeps the
list up to its (k + 1)th catch, so the mistakes that it lets by are failures before the (k + 1)th
success in tosses at its rate. Their number is negative binomial, whatever the list holds.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.risk import TABLE_TESTS
from askless.budget.guarantee.table_limits import (
    ANY,
    NO_ANSWER,
    WRONGLY_FALSE,
    WRONGLY_TRUE,
    Flags,
    Integers,
    Limits,
    Mistake,
)
from askless.stats.sample import Floats

_RETRIES = (2.5, 6)  # times the catches of the first test, in larger samples after bad luck
_FALLBACKS = (0.7, 0.3)  # of its catches, in case the allowance turns out smaller than foreseen
_ANY_NUMBER = 1 << 40


class Test(NamedTuple):
    kind: Mistake
    rate: float
    tolerated: int
    """How many catches."""
    risk: float


class Verdict(NamedTuple):
    end: int
    """How much of the list it keeps."""
    mistakes: int
    """A bound on those that have not been found there."""


class Extent(NamedTuple):
    """The shortcuts that one kind of mistake may befall."""

    items: int
    last: int
    """The place of the riskiest in the list, or -1."""


def rate_for(tolerated: Integers | int, allowance: float, risk: float) -> Floats:
    """The least rate at which so many catches still bound the unseen mistakes by an allowance."""
    from scipy.special import betaincinv

    rate: Floats = betaincinv(tolerated + 1, int(allowance) + 1, 1 - risk * TABLE_TESTS.first)
    return np.minimum(rate * (1 + 1e-9), 1.0)


def most_unseen(catches: int, rate: float, risk: float) -> int:
    from scipy.stats import nbinom

    return int(nbinom.isf(risk, catches + 1, rate))


def ladder(
    kind: Mistake, tolerated: int, allowance: float, risk: float, parts: Sequence[Mistake] = ()
) -> list[Test]:
    """The tests of one allowance, which share a risk. `parts` of it get bounds of their own."""
    shares, tests = TABLE_TESTS, []
    for times, share in zip((1, *_RETRIES), (shares.first, *shares.retries), strict=True):
        catches = round(times * (tolerated + 1)) - 1
        rate = float(rate_for(catches, allowance, risk * share / shares.first))
        tests.append(Test(kind, rate, catches, risk * share))
    rate = tests[0].rate
    for times, share in zip(_FALLBACKS, shares.fallbacks, strict=True):
        tests.append(Test(kind, rate, int(times * tolerated), risk * share))
    each = risk * shares.parts / max(len(parts), 1)
    return tests + [Test(part, rate, _ANY_NUMBER, each) for part in parts]


def verdict_on(test: Test, catches: Integers, size: int) -> Verdict:
    """From the places of all its catches, in order, before any other mistake is found."""
    end = int(catches[test.tolerated]) if len(catches) > test.tolerated else size
    return Verdict(end, most_unseen(min(len(catches), test.tolerated), test.rate, test.risk))


def bounds_on(
    extents: Mapping[Mistake, Extent], verdicts: Iterable[tuple[Test, Verdict]]
) -> dict[Mistake, float]:
    """The least that any test proves of each kind, among those that keep all of its shortcuts."""
    bounds = {kind: float(each.items) for kind, each in extents.items()}
    for test, (end, mistakes) in verdicts:
        for kind, extent in extents.items():
            if test.kind in (kind, ANY) and extent.last < end:
                bounds[kind] = min(bounds[kind], float(max(mistakes, 0)))
    sides = bounds.get(WRONGLY_FALSE, np.inf) + bounds.get(WRONGLY_TRUE, np.inf)
    return bounds | {ANY: min(bounds[ANY], sides)}


class TableLedger:
    """Its verdicts hold at any moment, since an audit with no answer counts as a catch.

    Args:
        proposed: The answers, safest first.
        copies: How many items each stands for. Every one of them has a coin.

    Attributes:
        exact: The answers that have been bought, for the caller to fill in.
    """

    def __init__(
        self, limits: Limits, proposed: Integers, copies: Integers, tests: Sequence[Test], seed: int
    ) -> None:
        self.exact = np.full(len(proposed), NO_ANSWER, proposed.dtype)
        self._limits, self._proposed, self._copies, self._tests = limits, proposed, copies, tests
        coins = self._toss(seed, int(copies.sum()))
        low = np.flatnonzero(coins < max((test.rate for test in tests), default=0))
        self._places: Integers = np.cumsum(copies).searchsorted(low, "right")
        self._coins = coins[low]

    def sample(self, test: Test) -> Integers:
        """The places that a test audits, once for each of their items that it drew."""
        places = self.drawn(test.rate)
        return np.extract(test.kind.may_befall(self._proposed[places]), places)

    def drawn(self, rate: float) -> Integers:
        """The same for a rate, whatever was proposed."""
        return np.extract(self._coins < rate, self._places)

    def catches(self, test: Test) -> Integers:
        places = self.sample(test)
        is_caught = self._is_wrong(test.kind, places) | (self.exact[places] == NO_ANSWER)
        return np.extract(is_caught, places)

    def found(self, test: Test, end: int) -> int:
        """The mistakes before a place that were bought outside a test, and so are not unseen."""
        bought, catches = np.flatnonzero(self.exact[:end] != NO_ANSWER), self.catches(test)
        found = self._copies[bought[self._is_wrong(test.kind, bought)]].sum()
        return int(found - (self.exact[catches[catches < end]] != NO_ANSWER).sum())

    def verdict(self, test: Test) -> Verdict:
        end, unseen = verdict_on(test, self.catches(test), len(self.exact))
        return Verdict(end, max(unseen - self.found(test, end), 0))

    def extent(self, kind: Mistake, shortcuts: Integers) -> Extent:
        places = shortcuts[kind.may_befall(self._proposed[shortcuts])]
        return Extent(int(self._copies[places].sum()), int(places.max(initial=-1)))

    def bounds(self, shortcuts: Integers) -> dict[Mistake, float]:
        """On each kind of mistake, if the proposals at some places go out unasked."""
        extents = {kind: self.extent(kind, shortcuts) for kind in self._limits.kinds}
        return bounds_on(extents, [(test, self.verdict(test)) for test in self._tests])

    def _is_wrong(self, kind: Mistake, places: Integers) -> Flags:
        proposed, exact = self._proposed[places], self.exact[places]
        wrong = (
            self._limits.differ(proposed, exact) if kind.missed is None else exact == kind.missed
        )
        flags: Flags = wrong & kind.may_befall(proposed)
        return flags

    @staticmethod
    def _toss(seed: int, coins: int) -> Floats:
        return np.random.default_rng(seed).random(coins)
