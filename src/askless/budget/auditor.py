"""The auditor takes shortcuts from a proposer, and puts each one through the ledger.

It alone holds tickets. A ticket's coin is tossed after its answer and audit rate are fixed. An
audited item goes on to its exact answer. Any other waits until its answer is the next to go out,
when the ledger releases the shortcut or refuses it.
"""

from collections.abc import Hashable
from copy import deepcopy
from typing import NamedTuple

from askless.budget.controller import BudgetController
from askless.budget.ledger import Ledger, SavedLedger, Ticket, Totals, coins_from
from askless.budget.terms import Budget
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.planning.plans import Plan
from askless.strategies.strategy import Strategy


class LedgerSummary(NamedTuple):
    """What a report needs to know of one ledger."""

    totals: Totals
    audit_rate: float | None
    skipping: int
    warning: str | None


class Auditor:
    """Items are known by any hashable key.

    Args:
        subject: Identifies the rule and the budget. Only a ledger saved for it can be resumed.
    """

    def __init__(self, formula: Formula, budget: Budget, coins: bytes, subject: str) -> None:
        self.budget = budget
        self.proposer = BudgetController(formula, budget)
        self.jobs: list[list[LedgerSummary]] = []
        """The workers of each job. They are reported, but earn this ledger nothing."""
        self._subject = subject
        self._ledger = Ledger(budget, coins)
        self._tickets: dict[Hashable, Ticket] = {}
        self._waiting: set[Hashable] = set()

    def has_shortcut(self, item: Hashable, outcomes: Outcomes) -> bool:
        """Whether an item has an unaudited shortcut to `release`. Each gets one toss at most."""
        if item not in self._tickets:
            proposal = self.proposer.propose(outcomes)
            if proposal and (ticket := self._ledger.offer(*proposal)):
                self._tickets[item] = ticket
                if not ticket.audited:
                    self._waiting.add(item)
        return item in self._waiting

    def release(self, item: Hashable) -> bool | None:
        """The shortcut's answer, or None if the budget has no room for it after all."""
        self._waiting.remove(item)
        ticket = self._tickets[item]
        return ticket.answer if self._ledger.release(ticket) else None

    def end_audit(self, item: Hashable, answer: bool | None) -> None:
        """Take the exact answer as soon as it is known, since a running audit counts as a catch."""
        if ticket := self._tickets.get(item):
            self._ledger.resolve(ticket, answer)

    def close(
        self, item: Hashable, outcomes: Outcomes, answer: bool | None, undecided: bool, failed: bool
    ) -> None:
        """Earn budget for an answer that goes out, and let the proposer learn from it."""
        self.end_audit(item, answer)
        ticket = self._tickets.pop(item, None)
        if not (undecided or failed):
            self._ledger.deliver(answer)
        if not undecided:
            self.proposer.observe(outcomes, ticket, answer)

    def abandon(self, item: Hashable) -> None:
        self.end_audit(item, None)
        self._tickets.pop(item, None)
        self._waiting.discard(item)

    @property
    def due(self) -> bool:
        return self.proposer.due

    @property
    def plan(self) -> Plan | None:
        """The plan that the present shortcuts are for."""
        return self.proposer.choice.option.plan if self.proposer.choice else None

    def review(self, strategy: Strategy, costs: Costs) -> None:
        self.proposer.review(strategy, costs, self._ledger)

    def start_new_ledger(self) -> None:
        """Keep what was learned, with nothing earned and fresh coins, as a copy must."""
        self._ledger = Ledger(self.budget, coins_from(None))
        self._tickets, self._waiting, self.jobs = {}, set(), []
        self.proposer.choose_again()

    def save(self) -> SavedLedger:
        return self._ledger.save(self._subject)

    def resume(self, saved: SavedLedger | None) -> None:
        if saved and saved.subject == self._subject:
            self._ledger.resume(saved)

    def summary(self) -> LedgerSummary:
        choice = self.proposer.choice
        rate, skipping = (choice.audit_rate, choice.option.skipping) if choice else (None, 0)
        return LedgerSummary(deepcopy(self._ledger.totals), rate, skipping, self.proposer.warning)
