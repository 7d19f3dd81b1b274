"""What a rule has spent, and what it may still spend."""

import math
from collections.abc import Collection, Mapping

from askless.planning.costs import Costs
from askless.runtime.calls.invoke import Result
from askless.runtime.costs.counters import Counters
from askless.runtime.costs.estimator import CostEstimator
from askless.runtime.program import Program
from askless.runtime.state import Tally
from askless.runtime.steps import Step

_ROUNDING = 1 + 1e-9  # ten calls at 0.1 fit in 1.0


class Accounts:
    """Calls in flight reserve their cost, so that together they cannot pass the spending cap."""

    def __init__(
        self, program: Program, price_per_second: float | None, max_spend: float | None
    ) -> None:
        self.max_spend = max_spend
        self.estimator = CostEstimator(program, price_per_second)
        self.counters = Counters(program)
        self.items = 0
        """The items that this copy has decided."""
        self.experience = 0
        """The items that it has learned from, here or elsewhere."""
        self.retry_credit: dict[int, float] = {}
        """For each batch function, how many items' worth of failed retries it can afford."""
        self._units = range(len(program.units))
        self._money = self._seconds = self._reserved = 0.0

    @property
    def spent(self) -> float:
        """In the present unit of cost, which turns from seconds to money at the first charge."""
        return self.estimator.value(self._money, self._seconds)

    def costs(self) -> Costs:
        return self.estimator.costs(self.items, self.spent)

    def reserve(self, unit: int, items: int) -> tuple[int, float]:
        price = self.estimator.ceiling(unit)
        left = self.left - self._reserved
        if price * items > left:
            items = max(int(left / price), 0) if price else 0
        self._reserved += price * items
        return items, price * items

    def affordable_items(self) -> float:
        """How many more items could each make all of the calls that still fit under the cap."""
        left = self.left
        each = sum(price for price in map(self.estimator.ceiling, self._units) if price <= left)
        return left / each if each else math.inf

    def record(self, unit: int, result: Result | None, items: int, reserved: float = 0.0) -> float:
        self._reserved -= reserved
        if result is None:
            return 0.0
        money, seconds = self.estimator.observe(unit, result, items)
        self.counters.spend(unit, items, money, seconds, result.error is not None)
        self._money += money
        self._seconds += seconds
        return self.estimator.value(money, seconds) / (items or 1)

    def count(self, step: Step, items: int, typical: bool = True) -> None:
        self.items += items
        self.experience += items
        self.counters.count(step, items, typical)

    def absorb(self, tallies: Mapping[str, Tally], valid: Collection[str]) -> int:
        """Take in other copies' totals for the `valid` names. Returns how many items are new."""
        money_before, seconds_before = self.counters.inherited_cost()
        new_items = self.counters.absorb(tallies, valid)
        money, seconds = self.counters.inherited_cost()
        self._money += money - money_before
        self._seconds += seconds - seconds_before
        self.experience += new_items
        return new_items

    @property
    def left(self) -> float:
        """What the cap still allows."""
        return math.inf if self.max_spend is None else self.max_spend * _ROUNDING - self.spent
