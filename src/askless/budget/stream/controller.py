"""Gives the budget to the proposer that can save most with it, and sets each audit rate."""

from dataclasses import dataclass, field
from typing import NamedTuple

from askless.budget.guarantee.ledger import Ledger
from askless.budget.guarantee.terms import Budget
from askless.budget.stream.bursts import BurstModel
from askless.budget.stream.choices import ChoiceGrid, PriceChoice
from askless.budget.stream.proposals import Item, Proposal, Proposer
from askless.budget.stream.stops import EarlyStops
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.strategies.strategy import Strategy

_SHORTEST_WAIT = 32  # items between reviews
_LONGEST_WAIT = 4096
_OPTIONS_GROWTH = 1 / 12  # ask the proposers again when the stream has grown by this share
_CHOICE_GROWTH = 1 / 96


class Shortcut(NamedTuple):
    """An answer to give without a certificate, unless its coin calls for an audit."""

    proposer: str
    answer: bool
    audit_rate: float
    chance: float
    """That it is right, as estimated."""


@dataclass(eq=False)
class _Candidate:
    """A proposer, and what it would do with the whole budget."""

    proposer: Proposer
    bursts: BurstModel = field(default_factory=BurstModel)
    grid: ChoiceGrid | None = None
    choice: PriceChoice | None = None
    proposed: dict[Item, tuple[Proposal, int]] = field(default_factory=dict)
    """For each open item, its first proposal that was worth taking, and its burst group."""


class BudgetController:
    """Every proposer is tried on every item, so that they can be compared. Only one is followed."""

    def __init__(self, formula: Formula, budget: Budget) -> None:
        self.stops = EarlyStops(formula, budget)
        self._budget = budget
        self._candidates = [_Candidate(self.stops)]
        self._leader = self._candidates[0]
        self._until_choice = self._until_options = float(_SHORTEST_WAIT)

    def add(self, proposer: Proposer) -> None:
        self._candidates.append(_Candidate(proposer))

    @property
    def choice(self) -> PriceChoice | None:
        return self._leader.choice

    @property
    def leader(self) -> Proposer | None:
        """The proposer that has the budget, if any can use it."""
        return self._leader.proposer if self.choice else None

    @property
    def due(self) -> bool:
        return self._until_choice <= 0

    def would_stop(self, item: Item) -> bool:
        """Whether an item stands at an early stop that is being taken."""
        choice = self.choice if self.leader is self.stops else None
        return choice is not None and self.stops.propose(choice.option, item) is not None

    def shortcut(self, item: Item) -> Shortcut | None:
        found = None
        for candidate in self._candidates:
            choice, proposer, bursts = candidate.choice, candidate.proposer, candidate.bursts
            if choice is None or (proposal := proposer.propose(choice.option, item)) is None:
                continue
            rate = choice.audit_rate(proposal, bursts.factor)
            if item not in candidate.proposed and (rate < 1 or choice.audit_rate(proposal) < 1):
                candidate.proposed[item] = proposal, bursts.group
            if rate < 1 and candidate is self._leader:
                found = Shortcut(
                    proposer.name, proposal.answer, rate, max(1 - float(proposal.risk), 0.0)
                )
        return found

    def observe(self, item: Item, answer: bool | None, exact: bool, weight: float) -> None:
        """Learn from a finished item, whose answer stands for `weight` items."""
        self._until_choice -= 1
        self._until_options -= 1
        for candidate in self._candidates:
            candidate.proposer.observe(item, weight)
            if made := candidate.proposed.pop(item, None):
                proposal, group = made
                wrong = answer is not proposal.answer if exact else None
                candidate.bursts.observe(group, proposal.risk, wrong)
                if wrong and weight > 2:  # The bound has jumped.
                    self._until_choice = min(self._until_choice, 4)

    def forget(self, item: Item) -> None:
        for candidate in self._candidates:
            candidate.proposed.pop(item, None)

    def review(self, strategy: Strategy, costs: Costs, ledger: Ledger) -> None:
        """Choose again, with the budget that is left."""
        answers = ledger.totals.answers
        if self._until_options <= 0:
            self._until_options = min(max(_OPTIONS_GROWTH * answers, _SHORTEST_WAIT), _LONGEST_WAIT)
            for each in self._candidates:
                options = each.proposer.options(strategy, costs)
                each.grid = (
                    ChoiceGrid(options, self._budget, each.bursts.multipliers())
                    if options
                    else None
                )
        self._until_choice = min(max(_CHOICE_GROWTH * answers, _SHORTEST_WAIT), _LONGEST_WAIT / 8)
        for each in self._candidates:
            each.choice = (
                each.grid.choose(ledger, self.stops.answer_shares[True]) if each.grid else None
            )
        self._leader = max(
            self._candidates, key=lambda each: each.choice.saving if each.choice else 0
        )

    def start_again(self) -> None:
        """Drop the choices that were made for another ledger."""
        self._until_choice = self._until_options = 0
        for candidate in self._candidates:
            candidate.choice, candidate.proposed = None, {}
