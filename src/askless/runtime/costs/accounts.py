"""What a rule has spent, and what it may still spend."""

import math
import threading
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate

from askless.planning.costs import Costs
from askless.runtime.calls.invoke import Result
from askless.runtime.costs.counters import Counters, unarchived
from askless.runtime.costs.estimator import CostEstimator
from askless.runtime.program import Program
from askless.runtime.state import Tally
from askless.runtime.steps import Step

_ROUNDING = 1 + 1e-9  # ten calls at 0.1 fit in 1.0

TopUp = Callable[[float], float]
"""Is told how much more a worker needs, and returns how much more it may spend."""


class SharedCap:
    """What a rule and its copies in this process have spent, inherited and set aside."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.money = self.seconds = self.reserved = 0.0
        self.is_forked = False
        self.live: set[str] = set()
        """The copies that add to the totals as they spend."""
        self._others: dict[str, tuple[float, float]] = {}

    def inherit(self, costs: Mapping[str, tuple[float, float]], gone: Iterable[str] = ()) -> None:
        """Count the money and the seconds of some other copies, in place of those that are gone."""
        before = self._others
        known = {name: max(cost, before.get(name, cost)) for name, cost in costs.items()}
        dropped = self.live.union(gone)
        self._others = unarchived({k: v for k, v in (before | known).items() if k not in dropped})
        for sign, others in ((-1, before), (1, self._others)):
            self.money += sign * sum(money for money, _ in others.values())
            self.seconds += sign * sum(seconds for _, seconds in others.values())


class Accounts:
    """Calls in flight reserve their cost, so that together they cannot pass the spending cap."""

    def __init__(
        self,
        program: Program,
        price_per_second: float | None,
        max_spend: float | None,
        shared: SharedCap,
    ) -> None:
        self.max_spend, self.shared = max_spend, shared
        self.top_up: TopUp | None = None
        self.estimator = CostEstimator(program, price_per_second)
        self.counters = Counters(program)
        self.items = 0
        """The items that this copy has decided."""
        self.items_seen = 0
        """The items that it has learned from, here or elsewhere."""
        self.retry_credit: dict[int, float] = {}
        """For each batch function, how many items' worth of failed retries it can afford."""
        self.running = [0] * len(program.units)
        """The items for which each unit holds a reservation."""
        self._program, self._units = program, range(len(program.units))
        self._money = self._seconds = 0.0
        shared.live.add(self.counters.name)

    @property
    def spent(self) -> float:
        """In the present unit of cost, which turns from seconds to money at the first charge."""
        return self.estimator.value(self._money, self._seconds)

    def costs(self) -> Costs:
        return self.estimator.costs(self.items, self.spent)

    def reserve(self, unit: int, items: int, prices: Sequence[float] | None) -> tuple[int, float]:
        totals = [0.0, *accumulate(prices or [self.estimator.ceiling(unit)] * items)]
        if prices:
            totals = [total + self.estimator.overrun_of(unit, n) for n, total in enumerate(totals)]
        needed = totals[-1] + self.shared.reserved - self.left
        if needed > 0 and self.top_up and self.max_spend is not None:
            self.max_spend += self.top_up(needed)
        admitted = max(bisect_right(totals, self.left - self.shared.reserved) - 1, 0)
        self.shared.reserved += totals[admitted]
        return admitted, totals[admitted]

    def room(self, unit: int, price: float) -> float:
        """For how many more items a unit may start, while little is known of its real charges."""
        proven = 1 + 4 * self.estimator.overruns[unit].count ** 2
        worst = self._program.units[unit].service.overrun * price
        return max(proven, self.left // (worst or math.inf)) - self.running[unit]

    def affordable_items(self) -> float:
        """How many more items could each make all of the calls that still fit under the cap."""
        left = self.left
        each = sum(price for price in map(self.estimator.ceiling, self._units) if price <= left)
        return left / each if each else math.inf

    def record(
        self,
        unit: int,
        result: Result | None,
        items: int,
        reserved: float = 0.0,
        price: float | None = None,
    ) -> float:
        self.shared.reserved -= reserved
        if result is None:
            return 0.0
        is_assumed = result.charged is None and (result.error is not None or result.cut_short)
        if price is not None and result.charged is None:
            price += items * self.estimator.overruns[unit].mean
            result = result._replace(charged=price, cut_short=False)
        elif price and result.charged:
            self.estimator.overruns[unit].add((result.charged - price) / items)
        money, seconds = self.estimator.observe(unit, result, items)
        if is_assumed and money:
            self.counters.assume(unit, money)
        self.counters.spend(unit, items, money, seconds, result.error is not None)
        self._money += money
        self._seconds += seconds
        self.shared.money += money
        self.shared.seconds += seconds
        return self.estimator.value(money, seconds) / (items or 1)

    def count(self, step: Step, items: int, typical: bool = True) -> None:
        self.items += items
        self.items_seen += items
        self.counters.count(step, items, typical)

    def absorb(self, tallies: Mapping[str, Tally], valid: Collection[str]) -> int:
        """Take in other copies' totals for the `valid` names. Returns how many items are new."""
        with self._inheriting():
            new_items = self.counters.absorb(tallies, valid)
        self.items_seen += new_items
        return new_items

    def forget(self, copies: Collection[str]) -> None:
        with self._inheriting(copies):
            self.counters.forget(copies)

    @property
    def left(self) -> float:
        """What the cap still allows."""
        return (
            math.inf if self.max_spend is None else self.max_spend * _ROUNDING - self.spent_by_all
        )

    @property
    def available(self) -> float:
        return max(self.left - self.shared.reserved, 0.0)

    @property
    def spent_by_all(self) -> float:
        return self.estimator.value(self.shared.money, self.shared.seconds)

    @contextmanager
    def _inheriting(self, gone: Iterable[str] = ()) -> Iterator[None]:
        """Follow a change in what other copies have spent."""
        before = self.counters.inherited_costs()
        yield
        self.shared.inherit(after := self.counters.inherited_costs(), gone)
        for sign, costs in ((-1, before), (1, after)):
            self._money += sign * sum(money for money, _ in costs.values())
            self._seconds += sign * sum(seconds for _, seconds in costs.values())
