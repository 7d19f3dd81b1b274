"""The protocol of a strategy, and the two that need no statistics."""

from typing import NamedTuple

from askless.logic.formula import Formula
from askless.planning.costs import Costs, cheapest_first
from askless.planning.plans import Order, Plan, arrange
from askless.stats.evidence import Counts, Evidence


class StrategyState(NamedTuple):
    """What a strategy has learned, in a form that can be saved or handed to another."""

    order: tuple[int, ...]
    evidence: Evidence


class Strategy:
    """Offers a plan, and is shown the outcomes every `patience` items. This one never learns."""

    patience = 1 << 16
    flexible = False
    """Whether an error budget may rearrange its order."""

    def __init__(self, plan: Plan, seen: Evidence | None = None) -> None:
        self.plan, self._seen_elsewhere = plan, seen or Evidence()

    @property
    def best_plan(self) -> Plan:
        """The plan that it holds best at present, whatever it may be trying out."""
        return self.plan if self.plan.order == self.order else Order(self.order)

    @property
    def order(self) -> tuple[int, ...]:
        """The order of its best plan."""
        return self.plan.order

    def observe(self, counts: Counts, costs: Costs) -> bool:
        """Learn from the items since the last call. Returns whether the stream has changed."""
        return False

    def state(self) -> StrategyState:
        return StrategyState(self.order, self._seen_elsewhere)

    def absorb(self, state: StrategyState, costs: Costs) -> None:
        """Add what was learned elsewhere."""


class Cheapest(Strategy):
    """Asks by rising cost: at most n times the cheapest certificate on any item (Theorem 3.2)."""

    patience = 1

    def __init__(self, formula: Formula, costs: Costs) -> None:
        self._formula = formula
        super().__init__(self._sorted(costs))

    def observe(self, counts: Counts, costs: Costs) -> bool:
        self.plan = self._sorted(costs)
        self.patience = min(2 * self.patience, Strategy.patience)
        return False

    def absorb(self, state: StrategyState, costs: Costs) -> None:
        self.plan = self._sorted(costs)

    def _sorted(self, costs: Costs) -> Plan:
        return Order(arrange(self._formula, cheapest_first(costs)))
