"""The auditor takes shortcuts from the proposers, and puts each one through the ledger.

It alone holds tickets. A ticket's coin is tossed after its answer and audit rate are fixed. An
audited item goes on to its exact answer. Any other waits until its answer is the next to go out,
when the ledger releases the shortcut or refuses it.
"""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from itertools import islice
from typing import NamedTuple

from askless.budget.guarantee.ledger import (
    Ledger,
    SavedLedger,
    ShortcutCounts,
    Ticket,
    Totals,
    coins_from,
)
from askless.budget.guarantee.terms import Budget
from askless.budget.stream.controller import BudgetController, Shortcut
from askless.budget.stream.history import ShortcutHistory
from askless.budget.stream.proposals import Item
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.strategies.strategy import Strategy

_DECLINED_TOGETHER = 128


class Advice(NamedTuple):
    """Why a table saved no more, and what other limits would have cost."""

    limited_by: str
    asked: int
    """How many rows needed an expensive call."""
    noise: float = 0.0
    looser: str | None = None
    asked_if_looser: int | None = None


class LabelTotals(NamedTuple):
    given: Counter[object]
    confusions: Counter[tuple[object, object]]
    """Estimates, by the label that shortcuts gave and the right one."""


class LedgerSummary(NamedTuple):
    """What a report needs to know of one ledger."""

    totals: Totals
    counts: ShortcutCounts
    audit_rate: float | None
    skipping: int
    parts: int = 1
    """Of a table that has grown. The confidence is for each alone."""
    advice: Advice | None = None
    labels: LabelTotals | None = None


class _Held(NamedTuple):
    ticket: Ticket
    shortcut: Shortcut
    checks_asked: int


class Auditor:
    """The guarantee rests on this class and on the ledger, however poor the proposals are.

    Args:
        cached: What a cache holds. That gives away how an earlier run's coins fell, so the same
            seed must not toss them again.
    """

    def __init__(
        self, formula: Formula, budget: Budget, coins: bytes, cached: Sequence[object] = ()
    ) -> None:
        self.budget = budget
        self.controller = BudgetController(formula, budget)
        self._recent_rate = 0.0
        self._start(coins_from(int.from_bytes(coins), cached) if cached else coins)
        self._table_key = coins

    def has_shortcut(self, item: Item) -> bool:
        """Whether an item has an unaudited shortcut to `release`. Each gets one toss at most."""
        shortcut = None if item in self._held else self.controller.shortcut(item)
        if shortcut and (ticket := self._ledger.offer(shortcut.answer, shortcut.audit_rate)):
            self._held[item] = _Held(ticket, shortcut, item.outcomes.asked.bit_count())
            (self._audits if ticket.audited else self._waiting)[item] = ticket
            self._history.toss(ticket)
            recent = self._recent_rate or ticket.rate
            self._recent_rate = recent + (ticket.rate - recent) / 128
        return item in self._waiting

    def release(self, item: Item) -> Shortcut | None:
        """The shortcut, or None if the budget has no room for it after all."""
        ticket = self._waiting.pop(item)
        if self._ledger.release(ticket):
            shortcut = self._held[item].shortcut
            self._history.release(shortcut.proposer, ticket.answer)
            return shortcut
        # Those behind it would be refused too. Declined now, they can share batches and overlap.
        for other in list(islice(self._waiting, _DECLINED_TOGETHER)):
            del self._waiting[other]
        return None

    def end_audit(self, item: Item, answer: bool | None) -> None:
        """Take the exact answer as soon as it is known, since a running audit counts as a catch."""
        if ticket := self._audits.pop(item, None):
            self._ledger.resolve(ticket, answer)
            asked = item.outcomes.asked.bit_count() - self._held[item].checks_asked
            self._history.end_audit(ticket, answer is not ticket.answer, asked)

    def close(self, item: Item, answer: bool | None, *, exact: bool, failed: bool) -> None:
        """Earn budget for an answer that goes out, and let the proposers learn from it."""
        self.end_audit(item, answer)
        weight = 1.0
        if held := self._held.pop(item, None):
            weight = held.ticket.audited / held.ticket.rate
        if not failed:
            self._ledger.deliver(answer)
            self._history.note_progress(self._ledger.totals)
        self.controller.observe(item, answer, exact, weight)

    def abandon(self, item: Item) -> None:
        """Let go of an item that gets no answer, and so earns no budget."""
        self.end_audit(item, None)
        self._held.pop(item, None)
        self._waiting.pop(item, None)
        self.controller.forget(item)

    def review(self, strategy: Strategy, costs: Costs) -> None:
        self.controller.review(strategy, costs, self._ledger)

    def seed_for_table(self, *context: object) -> int:
        """One that no other table and no stream has, given a context that is new each time."""
        return int.from_bytes(coins_from(int.from_bytes(self._table_key), "table", *context)[:7])

    def start_new_ledger(self) -> None:
        """Keep what was learned, with nothing earned and fresh coins, as a copy must."""
        self._table_key = coins_from(None)
        self._start(coins_from(None))
        self.controller.start_again()

    def save(self) -> SavedLedger:
        totals, counts, *_ = self.summary()
        return SavedLedger(totals, counts)

    def summary(self) -> LedgerSummary:
        choice = self.controller.choice
        return LedgerSummary(
            deepcopy(self._ledger.totals),
            self._history.snapshot([*self._audits.values()]),
            self._recent_rate if choice and self._recent_rate else None,
            choice.option.skipping if choice else 0,
        )

    def _start(self, coins: bytes) -> None:
        self.jobs: list[list[LedgerSummary]] = []
        """The workers of each job. They are reported, but earn this ledger nothing."""
        self._ledger = Ledger(self.budget, coins)
        self._history = ShortcutHistory(self.budget.confidence)
        self._held: dict[Item, _Held] = {}
        self._waiting: dict[Item, Ticket] = {}
        self._audits: dict[Item, Ticket] = {}
        self._recent_rate = 0.0
