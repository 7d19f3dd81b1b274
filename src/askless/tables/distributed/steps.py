"""The steps that each block of a table takes, wherever it is. Done twice, one gives the same."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.block_ledger import Account, before
from askless.budget.guarantee.table_ledger import TableLedger, Test, Verdict
from askless.budget.guarantee.table_limits import NO_ANSWER, Flags, Integers, Limits, Mistake, Tally
from askless.tables.buying import Buyer, Rounds
from askless.tables.delivery import Given, count_shortcuts
from askless.tables.learning.planning import uses
from askless.tables.learning.study import FrozenStudy, Study
from askless.tables.table import Proposals, Status

Cuts = Mapping[Mistake, int]
"""The position from which a proposal is bought, if some kind of mistake may befall it."""

SAMPLE, _SUMMARY, _TIES, _AUDITS = range(4)


def seed_for(seed: int, block: int, purpose: int) -> int:
    """What to learn from, what to plan from, the order and the audits each have their own coins."""
    return (seed << 64 | block) << 2 | purpose


class Terms(NamedTuple):
    """All that is fixed before the audits' coins are tossed."""

    whole: Tally
    """The forecast by which proposals are put in order."""
    seed: int
    tests: Sequence[Test] = ()
    withheld: Sequence[int] = ()
    ends: Mapping[int, int] | None = None
    """The last position of each answer that is listed, if the cap cannot pay to audit them all."""

    def listed(self, proposals: Proposals, limits: Limits, seed: int) -> tuple[Proposals, Integers]:
        """Those that may be shortcuts, safest first, and their positions in the whole list."""
        proposals = proposals.part(~np.isin(proposals.answers, self.withheld))
        # The bits of floats that are not negative are in the same order as the floats.
        bits = abs(uses(proposals, limits, self.whole)).astype(np.float32).view(np.int32)
        ties = np.random.default_rng(seed).integers(1 << 32, size=len(bits))
        order = (positions := bits.astype(np.int64) << 32 | ties).argsort()
        if self.ends is not None:
            ends = np.array([self.ends.get(each, -1) for each in proposals.answers[order].tolist()])
            order = order[positions[order] <= ends]
        return proposals.part(order), positions[order]


class Summary(NamedTuple):
    known: Tally
    proposals: Proposals
    """A random share of them."""


class Catches(NamedTuple):
    positions: dict[Test, Integers]
    audits: int
    wrong: int


class Released(NamedTuple):
    given: Given
    confusions: Counter[tuple[int, int]]
    """Among the audits that lie with the shortcuts."""
    labels: list[str]


class BlockTable:
    def __init__(
        self, buyer: Buyer, seed: int, number: int, proposals: Proposals | None = None
    ) -> None:
        self._buyer, self._table, self._limits = buyer, buyer.table, buyer.question.limits
        self._seed, self._number = seed, number
        self.proposals = proposals or buyer.table.columns(np.empty(0, np.int32))

    def score(self, study: FrozenStudy, look_up: bool, share: float) -> Rounds[Summary]:
        buyer, table = self._buyer, self._table
        rows = table.having(Status.OPEN)
        yield from buyer.screen(rows, may_pay=False, look_up=np.full(len(table), look_up))
        yield from buyer.screen(table.open_among(rows), may_pay=True)
        # After a pass that ran out of money, some have their proposals already.
        earlier = self.proposals.part(table.status[self.proposals.rows] == Status.OPEN)
        table.set_proposals(earlier)
        waiting = np.setdiff1d(table.open_among(rows), earlier.rows)
        yield from Study.thawed(buyer, study).propose_all(waiting)
        return self.freeze(share)

    def freeze(self, share: float) -> Summary:
        table = self._table
        self.proposals = table.proposals(np.flatnonzero(table.risks < 1).astype(np.int32))
        coins = np.random.default_rng(self._seed_for(_SUMMARY)).random(len(self.proposals.rows))
        return Summary(table.tally(table.having(Status.EXACT)), self.proposals.part(coins < share))

    def audit(self, terms: Terms, tests: Sequence[Test]) -> Rounds[Catches]:
        proposals, positions, ledger = self._listed(terms)
        places = np.unique(np.concatenate([*map(ledger.sample, tests)]))
        yield from self._buyer.buy(proposals.rows[places])
        ledger.exact[places] = self._table.exact_answers(proposals.rows[places])
        catches = {test: positions[ledger.catches(test)] for test in tests}
        return Catches(catches, len(places), len(self._wrong(proposals, places)))

    def settle(
        self, terms: Terms, cuts: Cuts, verdicts: Mapping[Test, Verdict]
    ) -> Rounds[tuple[Tally, Account]]:
        """Buy all that is not to be a shortcut."""
        table, (proposals, positions, ledger) = self._table, self._listed(terms)
        is_kept, is_wanted = _are_kept(proposals, positions, cuts), table.status == Status.OPEN
        is_wanted[proposals.rows[is_kept]] = False
        yield from self._buyer.buy(np.flatnonzero(is_wanted))
        ledger.exact[:] = table.exact_answers(proposals.rows)
        shortcuts = np.flatnonzero(is_kept & (table.status[proposals.rows] == Status.OPEN))
        rows = np.concatenate([table.having(Status.EXACT), proposals.rows[shortcuts]])
        account = Account.of(ledger, positions, shortcuts, self._limits.kinds, verdicts)
        return table.tally(rows), account

    def release(self, terms: Terms, cuts: Cuts, rate: float) -> Rounds[Released]:
        yield from ()
        table, (proposals, positions, ledger) = self._table, self._listed(terms)
        is_kept = _are_kept(proposals, positions, cuts)
        table.status[table.open_among(proposals.rows[is_kept])] = Status.SHORTCUT
        drawn = ledger.drawn(rate)
        wrong = proposals.part(self._wrong(proposals, drawn[is_kept[drawn]]))
        pairs = zip(wrong.answers.tolist(), table.answers[wrong.rows].tolist(), strict=True)
        labels = self._buyer.question.dump(table.answers)
        return Released(count_shortcuts(self._buyer), Counter(pairs), labels)

    def _listed(self, terms: Terms) -> tuple[Proposals, Integers, TableLedger]:
        limits, seed = self._limits, seed_for(terms.seed, self._number, _AUDITS)
        proposals, positions = terms.listed(self.proposals, limits, self._seed_for(_TIES))
        ledger = TableLedger(limits, proposals.answers, proposals.copies, terms.tests, seed)
        return proposals, positions, ledger

    def _wrong(self, proposals: Proposals, places: Integers) -> Integers:
        exact = self._table.exact_answers(proposals.rows[places])
        is_wrong = self._limits.differ(proposals.answers[places], exact) & (exact != NO_ANSWER)
        return np.extract(is_wrong, places)

    def _seed_for(self, purpose: int) -> int:
        return seed_for(self._seed, self._number, purpose)


def _are_kept(proposals: Proposals, positions: Integers, cuts: Cuts) -> Flags:
    flags = np.ones(len(positions), bool)
    for kind, cut in cuts.items():
        end = before(positions, cut)
        flags[end:] &= ~kind.may_befall(proposals.answers[end:])
    return flags
