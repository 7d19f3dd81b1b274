"""Audits a table's frozen proposals, and buys whatever the ledger does not cover."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_ledger import TableLedger, Test
from askless.budget.guarantee.table_limits import (
    NO_ANSWER,
    Bounds,
    Flags,
    Integers,
    Limits,
    Mistake,
    exceeded,
)
from askless.tables.buying import Buyer, Rounds
from askless.tables.learning.planning import best_retry
from askless.tables.table import Proposals, Singles, Status

_TELLING_CATCHES = 5
_FIRST_STEP = 8


Confusion = tuple[int, int, float]
"""An answer that shortcuts gave, the right one, and about how many times."""


class Frozen(NamedTuple):
    """All that is fixed before the coins are tossed, and their seed."""

    proposals: Proposals
    ladders: list[list[Test]]
    seed: int


class Trial(NamedTuple):
    """How the first tests went."""

    spent: float
    to_come: float
    """What larger samples and the proposals that they reject would still cost."""
    expected: float
    """The mistakes that the risks foretold among the sample."""
    wrong: int

    @property
    def surprise(self) -> float:
        """By how much the risks should have been multiplied."""
        return (self.wrong + 2) / (self.expected + 2)


class Audited(NamedTuple):
    shortcuts: Integers
    bounds: Bounds
    audits: int
    catches: int
    noise: float | None = None
    """The share that were wrong among the safer audits, if there were enough to tell."""
    failures: int = 0
    confusions: Sequence[Confusion] = ()


class TableAuditor:
    """Its choices affect only cost. The ledger alone decides what may go out."""

    def __init__(self, buyer: Buyer, limits: Limits, frozen: Frozen) -> None:
        self._buyer, self._table, self._limits = buyer, buyer.table, limits
        self._proposals, self._ladders, self._seed = frozen
        tests = [test for ladder in self._ladders for test in ladder]
        answers, copies = self._proposals.answers, self._proposals.copies
        self._ledger = TableLedger(limits, answers, copies, tests, self._seed)
        self._is_standing = np.ones(len(answers), bool)
        self._is_audit = np.zeros(len(answers), bool)
        self._rounds = 0
        self._rate = 1.0
        """At which the whole list has been sampled."""

    def trial(self) -> Rounds[Trial]:
        """Buy the first sample of each ladder."""
        proposals, to_come = self._proposals, 0.0
        yield from self._audit(*(ladder[0] for ladder in self._ladders))
        for first, *others in self._ladders:
            end = self._ledger.verdict(first).end
            gain, _ = self._best_retry(first, others, end)
            to_come += float(self._costs(first.kind)[end:].sum()) - gain
        answered, wrong = self._judged(np.flatnonzero(self._is_audit))
        sample = proposals.part(answered)
        return Trial(
            float(proposals.savings[self._is_audit].sum()),
            to_come,
            float(sample.risks.sum()),
            int(wrong.sum()),
        )

    def run(self) -> Rounds[Audited]:
        yield from self._climb()
        is_cut = ~self._is_standing & ~self._is_audit
        self._is_audit &= self._is_standing
        self._is_standing &= ~self._is_audit
        is_other = self._table.status == Status.OPEN
        is_other[self._proposals.rows[~is_cut]] = False
        self._rounds += bool(is_other.any())
        yield from self._buyer.buy(np.flatnonzero(is_other))
        yield from self._buy(np.flatnonzero(is_cut))
        yield from self._fit_allowances()
        return self._result()

    def _fit_allowances(self) -> Rounds[None]:
        """If they came out smaller than foreseen, buy the riskiest shortcuts until the bounds fit.

        Once that has cost as much as a larger sample would, the sample is the better bet.
        """
        step, withdrawn, total = max(_FIRST_STEP, self._buyer.concurrency), list[int](), 0
        while over := self._exceeded(withdrawn):
            places = np.flatnonzero(self._is_standing)
            places = places[over[0].may_befall(self._proposals.answers[places])]
            tests = (test for ladder in self._ladders for test in ladder if test.kind == over[0])
            samples = map(self._ledger.sample, tests)
            unbought = (
                each[self._table.status[self._proposals.rows[each]] == Status.OPEN]
                for each in samples
            )
            # In a queue, a sample and what follows it take the last two of three rounds.
            new = next(filter(len, unbought), None)
            has_time = not self._buyer.is_queued or self._rounds < 2
            if has_time and new is not None and len(new) < total:
                self._is_standing[withdrawn] = True  # They are not bought, and may yet stand.
                self._is_audit[new], self._is_standing[new] = True, False
                yield from self._buy(new)
                step, withdrawn, total = _FIRST_STEP, [], 0
                continue
            places, step = places[-step:], step + step // 2
            self._is_standing[places], total = False, total + len(places)
            withdrawn += places.tolist()
            # A queue cannot wait for what each step would show, so it takes enough for the worst.
            if not (self._buyer.is_queued and self._exceeded(withdrawn)):
                yield from self._buy(np.array(withdrawn))
                withdrawn = []

    def _climb(self) -> Rounds[None]:
        """After the first samples, buy larger ones for as long as that promises to pay."""
        done = [ladder[0] for ladder in self._ladders]
        ends, climbs = [0] * len(done), 1 if self._buyer.is_queued else math.inf
        while True:
            ends = [
                max(end, self._ledger.verdict(e).end) for end, e in zip(ends, done, strict=True)
            ]
            steps = zip(done, self._ladders, ends, strict=True)
            larger = [self._best_retry(*each)[1] for each in steps]
            if not (any(larger) and climbs):
                break
            done, climbs = [new or old for new, old in zip(larger, done, strict=True)], climbs - 1
            yield from self._audit(*done)
        for test, end in zip(done, ends, strict=True):
            self._rate = min(self._rate, test.rate)
            self._is_standing[end:] &= ~test.kind.may_befall(self._proposals.answers[end:])

    def _audit(self, *tests: Test) -> Rounds[None]:
        for test in tests:
            self._is_audit[self._ledger.sample(test)] = True
        return self._buy(np.flatnonzero(self._is_audit))

    def _costs(self, kind: Mistake) -> Singles:
        costs: Singles = self._proposals.savings * (
            kind.may_befall(self._proposals.answers) & ~self._is_audit
        )
        return costs

    def _best_retry(
        self, done: Test, others: Sequence[Test], end: int
    ) -> tuple[float, Test | None]:
        costs, catches = self._costs(done.kind), self._ledger.catches(done)
        return best_retry(self._proposals, self._limits, costs, catches, [done, *others], end)

    def _buy(self, places: Integers) -> Rounds[None]:
        rows = self._proposals.rows[places]
        self._rounds += bool(len(self._table.open_among(rows)))
        yield from self._buyer.buy(rows)
        self._ledger.exact[places] = self._table.exact_answers(rows)

    def _shortcuts(self) -> Integers:
        is_open = self._table.status[self._proposals.rows] == Status.OPEN
        return np.flatnonzero(self._is_standing & is_open)

    def _exceeded(self, withdrawn: Sequence[int]) -> list[Mistake]:
        """Those that are `withdrawn` are about to be bought, and are taken to be as proposed."""
        table, places = self._table, self._shortcuts()
        rows = np.concatenate([table.having(Status.EXACT), self._proposals.rows[places]])
        coming = table.tally(table.open_among(self._proposals.rows[[*withdrawn]]))
        coming = coming._replace(shortcuts=0, given_by_shortcut=0 * coming.given)
        return exceeded(self._limits, table.tally(rows).plus(coming), self._ledger.bounds(places))

    def _judged(self, places: Integers) -> tuple[Integers, Flags]:
        """Those that have an exact answer, and whether it differs from the proposal."""
        places = places[self._ledger.exact[places] != NO_ANSWER]
        return places, self._limits.differ(
            self._proposals.answers[places], self._ledger.exact[places]
        )

    def _result(self) -> Audited:
        places, audits = self._shortcuts(), int(self._is_audit.sum())
        _, wrong = self._judged(np.flatnonzero(self._is_audit))
        safer = wrong[: len(wrong) * 2 // 3]
        if len(places):
            self._mark_sample()
        return Audited(
            self._proposals.rows[places],
            self._ledger.bounds(places),
            audits,
            catches=int(wrong.sum()),
            noise=float(safer.mean()) if safer.sum() >= _TELLING_CATCHES else None,
            failures=audits - len(wrong),
            confusions=self._confusions(places),
        )

    def _confusions(self, shortcuts: Integers) -> list[Confusion]:
        drawn = self._ledger.drawn(self._rate)
        places, wrong = self._judged(drawn[self._is_audit[drawn]])
        pairs = self._proposals.answers[places[wrong]], self._ledger.exact[places[wrong]]
        each = float(self._proposals.copies[shortcuts].sum()) / max(len(places), 1)
        counts = Counter(zip(*(column.tolist() for column in pairs), strict=True))
        return [(given, exact, count * each) for (given, exact), count in counts.items() if each]

    def _mark_sample(self) -> None:
        """The audits, with as large a share of the rows that were off the list."""
        table, rows = self._table, self._proposals.rows
        coins = np.random.default_rng([self._seed, 1]).random(len(table), np.float32)
        is_drawn = coins < self._rate * table.uncovered
        is_drawn[rows] = False
        is_drawn[rows[self._ledger.drawn(self._rate)]] = True
        table.is_sample |= is_drawn & (table.status == Status.EXACT)
