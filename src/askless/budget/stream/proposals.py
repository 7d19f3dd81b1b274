"""What the auditor asks of a proposer: an answer for an item, and a forecast of such answers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.planning.plans import Plan
from askless.stats.sample import Floats
from askless.strategies.strategy import Strategy


class Proposal(NamedTuple):
    """The rule's likely answer for an item, as it stands."""

    answer: bool
    risk: float
    """The estimated chance that it is wrong."""
    saving: float
    """The expected cost of finishing the item exactly."""


@dataclass(eq=False)
class Option:
    """One way for a proposer to work, and the proposals that it would then make."""

    proposals: Floats
    """A row for each kind: the fields of a `Proposal`, and then the share of items that get it."""
    overhead: float = 0.0
    """What it adds to the mean cost of an item."""

    @property
    def skipping(self) -> int:
        """A mask of the checks that its shortcuts leave unasked."""
        return 0

    def plan(self, strategy: Strategy) -> Plan:
        """The plan that items must follow to get its proposals."""
        return strategy.plan


class Item(Hashable, Protocol):
    """An item under evaluation, as the budget sees it."""

    @property
    def outcomes(self) -> Outcomes: ...


class Proposer(Protocol):
    """Its choices affect only cost. The ledger alone decides what may go out."""

    name: str

    def options(self, strategy: Strategy, costs: Costs) -> Sequence[Option]:
        """What it can offer at present."""

    def propose(self, option: Option, item: Item) -> Proposal | None: ...

    def observe(self, item: Item, weight: float) -> None:
        """Learn from a finished item.

        An exact answer stands for `weight` items, since an audit represents those that were not
        audited. A shortcut has a weight of zero.
        """
