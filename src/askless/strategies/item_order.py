"""Gives each item an order of its own, for as long as that proves cheaper than the fixed order."""

import math
import random
from collections.abc import Callable

from askless.logic.outcomes import members
from askless.logic.status import Status
from askless.planning.branches import Branches
from askless.planning.costs import Costs
from askless.planning.methods.by_chances import order_by_chances
from askless.planning.plans import Plan

_LEAST_SHARE = 0.015  # of the items, for the way that is behind
_MEMORY = 20_000  # items
_REVIEW = 16  # items


class ItemOrdering:
    """Items are assigned to the two ways at random, and their real costs are compared.

    Predicted costs would not do: they take the checks to be independent, as the fixed order does
    not, and noise in the predictions looks like a gain.
    """

    def __init__(self, seed: int | None) -> None:
        self.share = 0.25
        """Of the items, those that get their own order."""
        self._random = random.Random(seed or 0)
        self._sums = [[0.0] * 3, [0.0] * 3]  # for each way, the sums of cost to the powers 0, 1, 2
        self._items = 0

    def assign(self) -> bool:
        """Whether the next item gets its own order."""
        return self._random.random() < self.share

    @staticmethod
    def plan(status: Status, chance: Callable[[int], float], costs: Costs, fixed: Plan) -> Plan:
        formula, paid = status.formula, costs.needed_by(status.outcomes.asked)
        checks = range(len(formula.checks))
        alone = order_by_chances(status, chance, [costs.alone(check, paid) for check in checks])
        if not costs.shared and formula.expression.size == len(checks):
            return alone
        # The ratio rule overlooks what checks share, so price it against some alternatives.
        users = [
            sum(costs.needs[check] >> unit & 1 for check in checks)
            for unit in range(len(costs.prices))
        ]
        spread = [
            costs.prices[check]
            + sum(costs.prices[u] / users[u] for u in members(costs.needs[check] & ~paid))
            for check in checks
        ]
        plans = dict.fromkeys([fixed, alone, order_by_chances(status, chance, spread)])
        return min(
            plans,
            key=lambda plan: Branches(formula, plan, costs, status.outcomes).follow(chance)[2],
        )

    def observe(self, own_order: bool, cost: float) -> None:
        for power in range(3):
            self._sums[own_order][power] += cost**power
        self._items += 1
        if self._items % _REVIEW == 0:
            self._review()

    def _review(self) -> None:
        """Thompson sampling: each way gets about its chance of being the cheaper."""
        fixed, own = self._sums
        if min(fixed[0], own[0]) >= 2:
            items, total, squares = map(sum, zip(fixed, own, strict=True))
            variance = max(squares / items - (total / items) ** 2, 0) * (1 / fixed[0] + 1 / own[0])
            lead = (fixed[1] / fixed[0] - own[1] / own[0]) / (math.sqrt(variance) + 1e-300)
            self.share = min(
                max(0.5 * math.erfc(-lead / math.sqrt(2)), _LEAST_SHARE), 1 - _LEAST_SHARE
            )
        # The models improve and streams drift, so older items count for less.
        kept = 1 - _REVIEW / min(max(self._items / 3, 200), _MEMORY)
        self._sums = [[kept * each for each in sums] for sums in self._sums]
