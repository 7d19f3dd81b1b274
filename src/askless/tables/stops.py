"""Where a table's rows wait for a proposal: ahead of an expensive check, after the cheap ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from statistics import fmean
from typing import Any

from askless.logic.outcomes import Outcomes, members
from askless.planning.branches import Branches
from askless.planning.costs import Costs
from askless.runtime.engine import Engine
from askless.runtime.evaluation import untagged
from askless.runtime.steps import Step
from askless.stand_ins.predictor import worth_modelling

_TIMED_CALLS = 8
_A_QUESTION = 1.0  # seconds. What a labeller asks is costly, or there would be no labeller
_REAL_PRICE = 0.02  # of what a shortcut saves
_WORTH_SKIPPING = 1e-4  # seconds. A shortcut takes about as long


class Stops:
    """Follows the present plan and prices.

    Args:
        items: A few, which show the usual price where that depends on the item.
    """

    def __init__(self, engine: Engine, items: Sequence[Any]) -> None:
        self._engine, program = engine, engine.program
        self._usual: dict[int, float] = {}
        for unit, function in enumerate(program.units):
            prices = []
            for item in items if function.price_of else ():
                with suppress(Exception):  # It fails again, in its turn, if the item is bought.
                    prices.append(float(function.price_of(untagged(item))))  # type: ignore[misc]
            if prices:
                self._usual[unit] = fmean(prices)
        self._calls = [[*members(program.needs[at] | 1 << at)] for at in range(len(program.checks))]
        self._is_paid = [
            any(program.units[unit].is_costly or program.units[unit].is_cached for unit in units)
            for units in self._calls
        ]
        self.reprice()

    def reprice(self) -> None:
        engine = self._engine
        costs = engine.accounts.costs()
        prices = [price or self._usual.get(unit, 0.0) for unit, price in enumerate(costs.prices)]
        if engine.program.gives_labels and not engine.accounts.estimator.priced:
            prices[0] = max(prices[0], _A_QUESTION)
        self.costs: Costs = replace(costs, prices=prices)
        self.tree = engine.policy.tree
        formula, plan = engine.program.formula, self.tree.plan
        self.branches = lru_cache(1024)(partial(Branches, formula, plan, self.costs))
        self._untimed = {at for at in range(len(self._calls)) if self._is_untimed(at)}

    @property
    def feature_cost(self) -> float:
        program, estimator = self._engine.program, self._engine.accounts.estimator
        units = range(program.rule_units + 1, len(program.units))
        unseen = (self._usual.get(unit, 0.0) for unit in units if not estimator.gauges[unit].calls)
        return estimator.feature_cost() + sum(unseen)

    @property
    def modelled(self) -> list[int]:
        return worth_modelling(self.costs, len(self._calls))

    @property
    def expensive(self) -> list[int]:
        """The checks whose calls a user counts."""
        return [check for check, is_paid in enumerate(self._is_paid) if is_paid] or self.modelled

    @property
    def dearest(self) -> float:
        """The most that a shortcut could save."""
        return sum(self.costs.prices)

    @property
    def are_features_costly(self) -> bool:
        """Whether their price is worth minding, so that they must show their worth."""
        return self.feature_cost > _REAL_PRICE * self.dearest

    def ends_after(self, outcomes: Outcomes, may_pay: bool) -> bool:
        step = self.tree.at(outcomes, 0)
        return step.check is not None and self.ends_at(step, may_pay)

    def ends_at(self, step: Step, may_pay: bool = True) -> bool:
        """Whether screening ends here. A check with no price is asked until its cost is known."""
        assert step.check is not None
        if self._engine.program.gives_labels or (self._is_paid[step.check] and not may_pay):
            return True
        if any(not self._is_untimed(check) for check in self._untimed):
            self.reprice()
        branches = self.branches(step.outcomes)
        if not self._engine.accounts.estimator.priced and self._untimed & {*branches.checks}:
            return False
        is_slow = self.costs.alone(step.check) > _WORTH_SKIPPING * self.costs.second
        is_expensive = branches.next_is_expensive and (is_slow or self._is_paid[step.check])
        return branches.may_stop and is_expensive and step.check not in self._untimed

    def _is_untimed(self, check: int) -> bool:
        units, gauges = self._engine.program.units, self._engine.accounts.estimator.gauges
        calls = self._calls[check]
        if any(units[unit].is_paid for unit in calls):
            return False
        unpriced = (unit for unit in calls if units[unit].cost is None)
        return any(
            gauges[unit].calls < (2 if units[unit].batch else _TIMED_CALLS) for unit in unpriced
        )
