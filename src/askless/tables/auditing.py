"""Audits a table's frozen proposals, and buys whatever the ledger does not cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_ledger import TableLedger, Test
from askless.budget.guarantee.table_limits import Bounds, Integers, Limits, Mistake, exceeded
from askless.tables.buying import Buyer, Rounds
from askless.tables.planning import risks_of
from askless.tables.table import Proposals, Singles, Status

_TELLING_CATCHES = 5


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


class TableAuditor:
    """Its choices affect only cost. The ledger alone decides what may go out."""

    def __init__(self, buyer: Buyer, limits: Limits, frozen: Frozen) -> None:
        self._buyer, self._table, self._limits = buyer, buyer.table, limits
        self._proposals, self._ladders, seed = frozen
        tests = [test for ladder in self._ladders for test in ladder]
        answers, copies = self._proposals.answers, self._proposals.copies
        self._ledger = TableLedger(limits, answers, copies, tests, seed)
        self._is_standing = np.ones(len(answers), bool)
        self._is_audit = np.zeros(len(answers), bool)

    def trial(self) -> Rounds[Trial]:
        """Buy the first sample of each ladder."""
        proposals, to_come = self._proposals, 0.0
        for first, *others in self._ladders:
            yield from self._audit(first)
            end = self._ledger.verdict(first).end
            gain, _ = self._best_retry(first, others, end)
            to_come += float(self._costs(first.kind)[end:].sum()) - gain
        sample = proposals.part(self._is_audit)
        wrong = self._limits.differ(sample.answers, self._ledger.exact[self._is_audit])
        return Trial(
            float(sample.savings.sum()), to_come, float(sample.risks.sum()), int(wrong.sum())
        )

    def run(self) -> Rounds[Audited]:
        for ladder in self._ladders:
            yield from self._climb(ladder)
        is_cut = ~self._is_standing & ~self._is_audit
        self._is_audit &= self._is_standing
        self._is_standing &= ~self._is_audit
        yield from self._buy(np.flatnonzero(is_cut))
        is_other = self._table.status == Status.OPEN
        is_other[self._proposals.rows[self._is_standing]] = False
        yield from self._buyer.buy(np.flatnonzero(is_other))
        step = 8
        while over := self._exceeded():
            places = np.flatnonzero(self._is_standing)
            places = places[over[0].may_befall(self._proposals.answers[places])][-step:]
            self._is_standing[places], step = False, step + step // 2
            yield from self._buy(places)
        return self._result()

    def _climb(self, tests: Sequence[Test]) -> Rounds[None]:
        """Buy the first sample, and then larger ones for as long as that promises to pay."""
        test: Test | None = tests[0]
        end = 0
        while test:
            yield from self._audit(test)
            end = max(end, self._ledger.verdict(test).end)
            _, test = self._best_retry(test, tests[tests.index(test) + 1 :], end)
        self._is_standing[end:] &= ~tests[0].kind.may_befall(self._proposals.answers[end:])

    def _audit(self, test: Test) -> Rounds[None]:
        places = np.unique(self._ledger.sample(test))
        self._is_audit[places] = True
        return self._buy(places)

    def _costs(self, kind: Mistake) -> Singles:
        costs: Singles = self._proposals.savings * (
            kind.may_befall(self._proposals.answers) & ~self._is_audit
        )
        return costs

    def _best_retry(
        self, done: Test, others: Sequence[Test], end: int
    ) -> tuple[float, Test | None]:
        """The larger sample that promises to save the most, if any, after what it would save."""
        proposals, size = self._proposals, len(self._is_audit)
        larger = [test for test in others if test.rate > done.rate]
        if end == size or not larger:
            return 0.0, None
        caught = np.bincount(self._ledger.catches(done), minlength=size).cumsum(dtype=np.float32)
        mistakes = np.cumsum(risks_of(done.kind, proposals, self._limits) * proposals.copies)
        mistakes *= (caught[-1] + 2) / (done.rate * mistakes[-1] + 2)
        mistakes = (mistakes + caught / done.rate) / 2
        costs = self._costs(done.kind)

        def gain(test: Test) -> float:
            more = test.rate - done.rate
            further = int((caught + more * mistakes).searchsorted(test.tolerated))
            return float(costs[end:further].sum() - more / (1 - done.rate) * costs[:further].sum())

        best = max(larger, key=gain)
        return (gain(best), best) if gain(best) > 0 else (0.0, None)

    def _buy(self, places: Integers) -> Rounds[None]:
        rows = self._proposals.rows[places]
        yield from self._buyer.buy(rows)
        self._ledger.exact[places] = self._table.exact_answers(rows)

    def _shortcuts(self) -> Integers:
        is_open = self._table.status[self._proposals.rows] == Status.OPEN
        return np.flatnonzero(self._is_standing & is_open)

    def _exceeded(self) -> list[Mistake]:
        table, places = self._table, self._shortcuts()
        rows = np.concatenate([table.having(Status.EXACT), self._proposals.rows[places]])
        return exceeded(self._limits, table.tally(rows), self._ledger.bounds(places))

    def _result(self) -> Audited:
        places, audits = self._shortcuts(), np.flatnonzero(self._is_audit)
        wrong = self._limits.differ(self._proposals.answers[audits], self._ledger.exact[audits])
        bounds = self._ledger.bounds(places)
        safer = wrong[: len(wrong) * 2 // 3]
        noise = float(safer.mean()) if safer.sum() >= _TELLING_CATCHES else None
        return Audited(self._proposals.rows[places], bounds, len(audits), int(wrong.sum()), noise)
