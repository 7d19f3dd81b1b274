"""What calls cost: declared prices, charges and measured time, in one unit."""

import math
from dataclasses import dataclass
from itertools import accumulate

from askless.logic.outcomes import members
from askless.planning.costs import Costs
from askless.runtime.calls.invoke import Result
from askless.runtime.program import Program
from askless.runtime.state import Gauge

PRICE_PER_SECOND = 1e-5
"""About the rent of one core in dollars: 3.6 cents an hour."""

_MEMORY = 256  # items
_OUTLIER = 8.0
_TRUSTED_CALLS = 3
_PATIENCE = 256  # items, and calls' worth of spending, before a barely timed unit is tried early
_QUICK_SECONDS = 1e-5
_INSTANT_SECONDS = 5e-6


@dataclass
class Overruns:
    """By how much a unit's charges have passed the prices that it declared for their items."""

    count: int = 0
    mean: float = 0.0
    least: float = 0.0
    most: float = 0.0

    def add(self, amount: float) -> None:
        amount, self.count = max(amount, 0.0), self.count + 1
        self.mean += (amount - self.mean) / min(self.count, _MEMORY)
        self.least = min(self.least, amount) if self.count > 1 else amount
        self.most = max(self.most, amount)


class CostEstimator:
    """Keeps a running estimate of each unit's cost."""

    def __init__(self, program: Program, price_per_second: float | None) -> None:
        self._program = program
        self._prices = [unit.cost for unit in program.units]
        self._price_per_second = PRICE_PER_SECOND if price_per_second is None else price_per_second
        self.gauges = [Gauge() for _ in program.units]
        self.overruns = [Overruns() for _ in program.units]
        self.latencies = [0.0] * len(program.units)
        """How long a call may take: quick to rise, and slow to fall. Zero before the first."""
        self._slow_in_a_row = [_TRUSTED_CALLS] * len(program.units)
        self._items = [0] * len(program.units)
        self._written = _in_written_order(program)
        self.warm_up = [0.0] * len(program.units)
        """The seconds by which each unit's first call took longer than its second."""
        self.priced = any(price is not None for price in self._prices)
        """Whether cost is in money. Otherwise it is in seconds."""

    @property
    def second(self) -> float:
        """The cost of one second."""
        return self._price_per_second if self.priced else 1.0

    def observe(self, unit: int, result: Result, items: int) -> tuple[float, float]:
        """Learn from a call that served some items, and return its cost as money or as seconds."""
        took, charged = result.seconds, result.charged
        if charged is not None:
            self._note_charge(unit)
        if not items:  # An addition to the cost of calls that are counted elsewhere.
            return charged or 0.0, took or 0.0
        if took is None:
            money, seconds = self.uncharged(unit)
            return items * money, items * seconds

        gauge, latency = self.gauges[unit], self.latencies[unit]
        gauge.calls += 1
        self._slow_in_a_row[unit] = (self._slow_in_a_row[unit] + 1) * (took > _INSTANT_SECONDS)
        if not result.cut_short:
            self.latencies[unit] = took if took > latency else latency + (took - latency) / 8
        elif latency:
            self.latencies[unit] = max(took, latency)

        if result.cut_short and gauge.charges:
            charged = items * gauge.money
        if charged is not None:
            gauge.max_charge = max(gauge.max_charge, charged / items)
        elif (price := self._prices[unit]) is not None:
            charged = items * price
            if not gauge.charges:
                return charged, 0.0
        money, seconds = (0.0, took) if charged is None else (charged, 0.0)
        self._update(unit, money / items, seconds / items, items)
        return money, seconds

    def _update(self, unit: int, money: float, seconds: float, items: int) -> None:
        """Move a unit's estimate toward one call's cost for an item."""
        gauge, earlier_items = self.gauges[unit], self._items[unit]
        # A large batch says more than a small one, whose time is mostly overhead.
        self._items[unit] = min(max(earlier_items + items, gauge.calls), max(_MEMORY, 4 * items))
        weight = items / self._items[unit]
        gauge.money += weight * (money - gauge.money)
        if gauge.calls <= 2:
            # A first call often loads a model or opens a connection, so the second replaces it.
            self.warm_up[unit] = max(gauge.seconds - seconds, 0.0) * earlier_items
            gauge.seconds = seconds
        else:
            # One pause of the process must not pass for a change of cost.
            usual = min(seconds, _OUTLIER * gauge.seconds) if gauge.seconds else seconds
            gauge.seconds += weight * (usual - gauge.seconds)

    def _note_charge(self, unit: int) -> None:
        """From its first charge on, a unit's cost is estimated and no longer declared."""
        gauge = self.gauges[unit]
        if not gauge.charges:
            gauge.money = self._prices[unit] or 0.0
        gauge.charges = self.priced = True

    def expected(self, unit: int) -> tuple[float, float]:
        """The likely money and seconds of a unit's next call, for one item."""
        gauge = self.gauges[unit]
        return (gauge.money, gauge.seconds) if gauge.charges else self.uncharged(unit)

    def ceiling(self, unit: int) -> float:
        """What to reserve for a call: the most that it has charged, if that is over its price."""
        money, seconds = self.uncharged(unit)
        return self.value(
            max(money, self.gauges[unit].max_charge, self.gauges[unit].money), seconds
        )

    def most_overrun(self, unit: int) -> float:
        """What to reserve beyond an item's own price, allowing for more than has been seen."""
        seen, gauge = self.overruns[unit], self.gauges[unit]
        if seen.count:
            return seen.most + max(seen.most - seen.least, seen.most / seen.count)
        return gauge.money if self._program.units[unit].service.overrun > 1 else 0.0

    def overrun_of(self, unit: int, items: int) -> float:
        """What to reserve for several. They will not all be the worst, so it grows more slowly."""
        most, seen = self.most_overrun(unit), self.overruns[unit]
        if not seen.count:
            return items * most
        doubt = math.sqrt(items) + items / math.sqrt(min(seen.count, _MEMORY))
        return (
            min(items * most, items * seen.mean + doubt * most / 2) if items > 1 else items * most
        )

    def uncharged(self, unit: int) -> tuple[float, float]:
        """The same for a call that makes no charge."""
        price = self._prices[unit]
        return (0.0, self.gauges[unit].seconds) if price is None else (price, 0.0)

    def value(self, money: float, seconds: float) -> float:
        return money + seconds * self.second

    def is_quick(self, unit: int) -> bool:
        """Whether a unit's calls need no timing: they have a fixed price, or take no time."""
        gauge = self.gauges[unit]
        if self._program.units[unit].batch or self._program.units[unit].limit:
            return False
        return (
            not gauge.charges and gauge.calls >= _TRUSTED_CALLS and gauge.seconds < _QUICK_SECONDS
        )

    def is_instant(self, unit: int) -> bool:
        """Whether its calls are too short to have reached a service, whatever its price."""
        return self._slow_in_a_row[unit] < _TRUSTED_CALLS

    def costs(self, items: int, spent: float) -> Costs:
        """Costs to plan with. A unit that is barely timed is priced to stay where it is written.

        As the stream goes on it is priced ever lower, so that it gets tried.
        """
        gauges = self.gauges[: self._program.rule_units]
        prices = [self.value(*self.expected(unit)) for unit in range(len(gauges))]
        timed = [self.value(0, gauges[unit].seconds) for unit in self._written]
        least = min(filter(None, timed), default=self.value(0, 1e-3))
        most_before = accumulate(timed, max)
        backward = (prices[unit] or math.inf for unit in reversed(self._written))
        least_after = reversed([*accumulate(backward, min)])
        discount = min(1, _PATIENCE / (items + 1))
        for unit, before, after in zip(self._written, most_before, least_after, strict=True):
            calls = gauges[unit].calls
            if self._prices[unit] is not None or calls >= _TRUSTED_CALLS:
                continue
            if not calls:
                prices[unit] = max(before, least) * discount
            elif discount < 1 and spent > _PATIENCE * calls * prices[unit]:
                prices[unit] = least * discount
            elif calls == 1 and not gauges[unit].charges:  # A first call may be slow by any amount.
                prices[unit] = min(prices[unit], after)
        return Costs(prices, self._program.needs[: len(self._program.checks)], self.second)

    def feature_cost(self) -> float:
        """The expected cost of the functions and resources that only the features need."""
        units = range(self._program.rule_units + 1, len(self.gauges))
        return sum(self.value(*self.expected(unit)) for unit in units)

    def absorb(self, unit: int, gauge: Gauge) -> None:
        """Take another copy's estimate, if it rests on more calls."""
        was_priced = not (gauge.charges or gauge.seconds)
        highest = max(gauge.max_charge, self.gauges[unit].max_charge)
        if gauge.calls > self.gauges[unit].calls and not was_priced:
            self.gauges[unit] = gauge
            self.priced |= gauge.charges
        self.gauges[unit].max_charge = highest


def _in_written_order(program: Program) -> list[int]:
    """The rule's units, with each resource right after the first check that needs it."""
    checks = range(len(program.checks))
    return [*dict.fromkeys(unit for at in checks for unit in (at, *members(program.needs[at])))]
