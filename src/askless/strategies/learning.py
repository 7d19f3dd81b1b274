"""Naive Learning and Greedy Learning (§4): estimate GREEDY's order, one check at a time.

Each keeps a prefix that it never revisits, and samples the items that the prefix leaves open to
choose its next check. A check *hits* an item when its outcome spares another check. In a clause
that means settling the rule, as in the paper. Theorems 4.1 and 4.2 cover only a clause without
guards or shared resources; on other rules the answers are right, and the cost has no bound.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE, Outcomes, members
from askless.logic.status import Status
from askless.planning.costs import Costs, cheapest_first
from askless.planning.methods.greedy import ratio
from askless.planning.plans import Order, Plan, arrange
from askless.stats.evidence import Counts, Evidence
from askless.strategies.strategy import Strategy, StrategyState


class Sizes(NamedTuple):
    """An estimate takes `samples` items (the paper's L), and is zero below `theta` hits."""

    samples: int
    theta: float


def paper_sizes(checks: int, epsilon: float, gamma: float, delta: float) -> Sizes:
    """The sizes that Theorems 4.1 and 4.2 ask for.

    >>> paper_sizes(10, epsilon=0.2, gamma=0.1, delta=0.05).samples
    538008
    """
    theta = 6 * (math.log(3 / delta) + 3 * math.log(checks) + checks * math.log(2)) / epsilon**2
    return Sizes(math.ceil(2 * checks * theta / gamma), theta)


class PrefixLearner(Strategy, ABC):
    """What the two share. They differ in which checks they sample, and in the plan that does it."""

    def __init__(self, formula: Formula, costs: Costs, sizes: Sizes) -> None:
        self._formula = formula
        self._sizes = sizes
        self._items = 0
        self._last_sample = 0  # how many items it had seen by then
        self._begin_phase(members(reduce(or_, map(formula.mentions, formula.always), 0)))
        self._advance(costs)

    @property
    def prefix(self) -> tuple[int, ...]:
        """The checks whose places are final."""
        return tuple(self._prefix)

    def observe(self, counts: Counts, costs: Costs) -> bool:
        if not self._sampled:
            return False
        self._items += sum(counts.values())
        for pattern, items in counts.items():
            self._count(pattern, items)
        if self._missing(self._sampled[0]) <= 0:
            self._advance(costs)
        self._set_patience()
        return False

    def state(self) -> StrategyState:
        """The prefix and one check more, then the hits and misses of each check behind it.

        The extra check keeps the order from being empty, which marks another strategy's state.
        """
        tallies = {}
        for check, seen in self._seen.items():
            hit = self._hit_outcome(check)
            tallies[Outcomes().after(check, hit)] = self._hits[check]
            tallies[Outcomes().after(check, TRUE - hit)] = seen - self._hits[check]
        return StrategyState((*self._prefix, *self._sampled[:1]), Evidence(tallies))

    def absorb(self, state: StrategyState, costs: Costs) -> None:
        """Adopt a longer prefix. Samples add up only if they were taken behind the same one."""
        if not state.order:
            return
        prefix = list(state.order[:-1])
        if len(prefix) > len(self._prefix):
            self._begin_phase(prefix)
        if prefix == self._prefix:
            for pattern, weight in state.evidence.weights.items():
                for check in members(pattern.asked):
                    self._seen[check] += round(weight)
                    if pattern.of(check) == self._hit_outcome(check):
                        self._hits[check] += round(weight)
        self._advance(costs)

    @abstractmethod
    def _to_sample(self, prices: dict[int, float]) -> list[int]:
        """Which candidates, given cheapest first, to sample next. None, once it can choose."""

    @abstractmethod
    def _sampling_plan(self, suffix: list[int]) -> Plan: ...

    def _begin_phase(self, prefix: Iterable[int]) -> None:
        self._prefix = list(prefix)
        self._fixed = sum(1 << check for check in self._prefix)
        self._seen: Counter[int] = Counter()
        self._hits: Counter[int] = Counter()

    def _advance(self, costs: Costs) -> None:
        """Extend the prefix as far as the samples allow, and plan to take the next ones."""
        self._sampled: list[int] = []
        while prices := self._candidates(costs):
            no_contest = len(prices) == 1 or not min(prices.values())
            self._sampled = [] if no_contest else self._to_sample(prices)
            if self._sampled:
                break
            best = min(prices, key=lambda check: self._residual(check, prices[check]))
            self._begin_phase([*self._prefix, best])
        if self._sampled:
            self.plan = self._sampling_plan(cheapest_first(costs))
        else:
            self.plan = self._after_prefix([])
        self._set_patience()

    def _candidates(self, costs: Costs) -> dict[int, float]:
        """The checks that may come next, cheapest first, with what each would add to the bill."""
        paid = reduce(or_, (costs.needs[check] for check in self._prefix), 0)
        priced = sorted(
            (costs.alone(check, paid), check)
            for check in members(self._formula.everything & ~self._fixed)
            if not self._formula.guard_checks.get(check, 0) & ~self._fixed
        )
        return {check: price for price, check in priced}

    def _count(self, pattern: Outcomes, items: int) -> None:
        """Take items as samples, unless the prefix decides them or an earlier plan did."""
        before = Status(self._formula, _within(pattern, self._fixed))
        needed = before.askable & (self._fixed | sum(1 << check for check in self._sampled))
        if not before.askable or needed & ~pattern.asked:
            return
        self._last_sample = self._items
        for check in self._sampled:
            self._seen[check] += items
            if needed >> check & 1:
                after = Status(self._formula, before.outcomes.after(check, pattern.of(check)))
                if before.matters & ~after.matters & ~after.outcomes.asked:
                    self._hits[check] += items

    def _residual(self, check: int, price: float) -> float:
        """The estimated cost for each hit. Threads may overshoot a round, so θ scales with it."""
        hits, seen = self._hits[check], self._seen[check]
        trusted = hits and hits * self._sizes.samples >= self._sizes.theta * seen
        return ratio(price, hits / seen if trusted else 0.0)

    def _missing(self, check: int) -> int:
        return self._sizes.samples - self._seen[check]

    def _hit_outcome(self, check: int) -> int:
        """How its state records a hit: as the outcome that settles the rule, where one does."""
        after = Status(self._formula, Outcomes().after(check, FALSE))
        return TRUE if after.value is None else FALSE

    def _after_prefix(self, checks: list[int]) -> Order:
        return Order(arrange(self._formula, [*self._prefix, *checks]))

    def _set_patience(self) -> None:
        """Look when the round could first be over, and less often while nothing gets through.

        Items that it has not been shown are not saved, so it also keeps those to a small share.
        """
        self.patience = Strategy.patience
        if self._sampled:
            due = min(self._missing(self._sampled[0]), 1 + self._items // 16, self.patience)
            self.patience = max(due, (self._items - self._last_sample) // 16)


class NaiveLearner(PrefixLearner):
    """Asks every other check of an item that the prefix leaves open (Theorem 4.1)."""

    def _to_sample(self, prices: dict[int, float]) -> list[int]:
        return [check for check in prices if self._missing(check) > 0]

    def _sampling_plan(self, suffix: list[int]) -> Plan:
        return Survey(self._after_prefix(suffix), self._fixed)


class GreedyLearner(PrefixLearner):
    """Tries one check at a time behind the prefix, unless its cost rules it out (Theorem 4.2)."""

    def _to_sample(self, prices: dict[int, float]) -> list[int]:
        explored = [check for check in prices if self._missing(check) <= 0]
        best = min((self._residual(check, prices[check]) for check in explored), default=math.inf)
        return [check for check in prices if self._missing(check) > 0 and prices[check] < best][:1]

    def _sampling_plan(self, suffix: list[int]) -> Plan:
        return self._after_prefix([*self._sampled, *suffix])


@dataclass(frozen=True)
class Survey:
    """Short-circuit within a prefix of an order. If that leaves the item open, ask all the rest."""

    sequence: Order
    prefix: int

    @property
    def order(self) -> tuple[int, ...]:
        return self.sequence.order

    def choose(self, status: Status) -> int | None:
        left_open = Status(status.formula, _within(status.outcomes, self.prefix)).askable
        surveyed = left_open | ~self.prefix if left_open else 0
        return self.sequence.first(status.askable | surveyed & status.allowed)


def _within(outcomes: Outcomes, checks: int) -> Outcomes:
    return Outcomes(*(mask & checks for mask in outcomes))
