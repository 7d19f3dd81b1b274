"""What each check and resource costs, and which resources each needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from askless.logic.formula import Formula
from askless.logic.outcomes import members


@dataclass(frozen=True)
class Costs:
    """A unit is a check or a resource. Checks are numbered first, as in the formula."""

    prices: Sequence[float]
    """The cost of one call of each unit."""
    needs: Sequence[int]
    """For each check, a mask of the resources that it needs, directly or through others."""
    second: float = 0.0
    """What a second of planning costs, in the same unit."""

    def total(self, units: int) -> float:
        """The cost of a mask of units."""
        return sum(self.prices[unit] for unit in members(units))

    def alone(self, check: int, paid: int = 0) -> float:
        """The cost of a check with those of its resources that are not paid for yet."""
        return self.prices[check] + self.total(self.needs[check] & ~paid)

    def needed_by(self, checks: int) -> int:
        """The resources that a mask of checks need."""
        return reduce(or_, (self.needs[check] for check in members(checks)), 0)

    @property
    def shared(self) -> bool:
        """Whether some resource with a price serves two checks."""
        seen = twice = 0
        for needs in self.needs:
            twice |= seen & needs
            seen |= needs
        return self.total(twice) > 0


@dataclass(frozen=True)
class PricedRule:
    """A rule as planners see it, with costs and no functions."""

    formula: Formula
    names: list[str]
    """Every unit's name."""
    costs: Costs


def cheapest_first(costs: Costs) -> list[int]:
    """Checks by rising cost, where a resource is free once an earlier check has needed it."""
    order: list[int] = []
    paid = 0
    waiting = list(range(len(costs.needs)))
    while waiting:
        waiting.sort(key=lambda check: (costs.alone(check, paid), check), reverse=True)
        before = paid
        while waiting and paid == before:
            order.append(waiting.pop())
            paid |= costs.needs[order[-1]]
    return order
