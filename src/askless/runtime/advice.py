"""What to buy next for an item and what is still to pay, with no user's function called."""

import random
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from askless.logic.outcomes import FALSE, TRUE, Outcomes, members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Plan, next_check
from askless.runtime.costs.counters import total
from askless.runtime.decision import Decision
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.thresholds import Column, Threshold, shared_fee
from askless.stats.evidence import Evidence
from askless.strategies.item_order import ItemOrdering

_MOST_STEPS = 20_000  # of a plan, roughly, to follow for one estimate
_FEWEST_PATHS = 32


class Adviser:
    """Advises by what an engine knows at the moment that this is made."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._program = engine, engine.program
        learned, tallies, self._costs, self._plan = engine.knowledge()
        self._items_seen = engine.accounts.items_seen
        counted = total(tallies.values()).units
        checks = [counted.get(name) for name in self._program.formula.names]
        rates = [(each.true + 1) / (each.true + each.false + 2) if each else 0.5 for each in checks]
        self._chances = _Chances(learned, rates)
        self._outlook = lru_cache(maxsize=4096)(self._work_out)

    def is_current(self, engine: Engine) -> bool:
        return engine is self._engine and engine.accounts.items_seen == self._items_seen

    def advise(self, item: Any, known: Mapping[str, Any]) -> Decision:
        program = self._program
        evaluation = Evaluation(program, item, self._engine.policy.tree.root)
        evaluation.start_from(self._with_columns(item, known), self._engine.cache)
        decision = evaluation.decision()
        if evaluation.step.value is not None:
            return decision
        if program.priced_by_item:
            evaluation.work_out_prices()
        own_prices = tuple(pair for pair in evaluation.prices.items() if isinstance(pair[1], float))
        paid = 0
        for unit in evaluation.values:  # What is known was bought, and so was all that it needs.
            paid |= 1 << unit | program.needs[unit]
        check, cost = self._outlook(evaluation.outcomes, paid, own_prices)
        name, outcomes = program.names[self._to_buy(check, paid)], evaluation.outcomes
        return replace(
            decision,
            because=evaluation.step.cut(None).because.copy() if outcomes.asked else {},
            exact=False,
            reason=f'It needs "{name}" next.',
            next=name,
            expected_cost=cost,
        )

    def _with_columns(self, item: Any, known: Mapping[str, Any]) -> dict[str, Any]:
        """For a learned rule, add the columns that the item has, and the tests of them."""
        values = dict(known)
        for unit in self._program.units:
            if isinstance(column := unit.function, Column):
                if column.is_bought(known):
                    values[unit.name] = column(known)
                elif column.is_bought(item):
                    values[unit.name] = column(item)
                else:
                    values.pop(unit.name, None)
        for check in self._program.checks:
            if isinstance(test := check.function, Threshold) and test.column in values:
                values.setdefault(check.name, test(item, values[test.column]))
        return values

    def _to_buy(self, check: int, paid: int) -> int:
        """The check itself or, if it only tests a column, the first column that is lacking."""
        units = self._program.units
        if not isinstance(units[check].function, Threshold):
            return check
        unpaid = (unit for unit in self._program.calls_for(check) if not paid >> unit & 1)
        columns = (unit for unit in unpaid if units[unit].function is not shared_fee)
        first = next(columns)
        # A column that is paid for as another's need has still to be entered.
        return self._program.arguments[check][0] if first == check else first

    def _work_out(
        self, outcomes: Outcomes, paid: int, own_prices: tuple[tuple[int, Any], ...]
    ) -> tuple[int, float]:
        """The check to ask, and the expected cost from here on."""
        own = dict(own_prices) | dict.fromkeys(members(paid), 0.0)
        prices = [own.get(unit, usual) for unit, usual in enumerate(self._costs.prices)]
        costs, status = replace(self._costs, prices=prices), Status(self._program.formula, outcomes)
        plans = [self._plan]
        if self._engine.policy.strategy.flexible and prices != list(self._costs.prices):
            chance = partial(self._chances.of, outcomes=outcomes)
            plans.append(ItemOrdering.plan(status, chance, costs, self._plan))
        priced = [(self._expected_cost(plan, status, costs), plan) for plan in plans]
        cost, plan = min(priced, key=lambda pair: pair[0])
        check = next_check(plan, status)
        assert check is not None
        return check, cost

    def _expected_cost(self, plan: Plan, start: Status, costs: Costs) -> float:
        """Follow both outcomes of each check, but only one, drawn at random, on unlikely paths."""
        formula, coins, cost = start.formula, random.Random(0), 0.0
        unlikely = 1 / max(_MOST_STEPS / len(formula.checks), _FEWEST_PATHS)
        paths = [(1.0, start.outcomes, 0, start)]
        while paths:
            share, outcomes, paid, parent = paths.pop()
            status = Status(formula, outcomes, parent)
            if (check := next_check(plan, status)) is None:
                continue
            cost += share * costs.alone(check, paid)
            true = self._chances.of(check, outcomes)
            if share < unlikely:
                true = float(coins.random() < true)
            paid |= costs.needs[check]
            for outcome, chance in ((TRUE, true), (FALSE, 1 - true)):
                if chance:
                    paths.append((share * chance, outcomes.after(check, outcome), paid, status))
        return cost


class _Chances:
    """A check's chance of true, among the items seen so far that agree with some outcomes."""

    def __init__(self, evidence: Evidence, rates: list[float]) -> None:
        self._rates = rates
        table, self._weights = evidence.table(len(rates))
        self._true, self._false = (table.T == TRUE).copy(), (table.T == FALSE).copy()

    def of(self, check: int, outcomes: Outcomes) -> float:
        differs = self._false[list(members(outcomes.true))].any(axis=0)
        differs |= self._true[list(members(outcomes.false))].any(axis=0)
        weights = self._weights * ~differs
        true, false = weights @ self._true[check], weights @ self._false[check]
        return float((true + self._rates[check]) / (true + false + 1))
