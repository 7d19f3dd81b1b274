"""Seeded rules and items for property tests.

An item carries a script of what each check and resource gives for it, and a log of the calls that
it received. So the right answer and the right bill can be worked out without running askless.
"""

import random
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import askless
from askless import UNKNOWN, Check, Expression, Resource
from askless.logic.expression import AtLeast, Not, Scorecard
from askless.logic.reference import evaluate

TRUTHY = (True, True, 1, re.match("", ""), "text", [0])
FALSY = (False, False, None, 0.0, "", [])
"""The last two of each are outcomes only for a check that is free."""
PRICES = (0, 0.5, 1, 2, 3, 10, 40)
WEIGHTS = (0.1, 0.2, 0.3, 0.3, 0.5, 1, 1, 0, -0.1, -0.2, -1, Fraction(1, 3))


class Failure(Exception):
    """What a scripted check or resource raises."""


class Call(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    """What came after the item."""
    compiled: bool
    """Whether the caller was a plan compiled to Python."""


@dataclass(eq=False)
class Item:
    number: int
    script: dict[str, Any]
    """What each check and resource returns, or the `Failure` that it raises."""
    charges: dict[str, float] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    spoiled: list[str] = field(default_factory=list)
    """Calls that gave it nothing, because they were cancelled or their batch failed."""

    @property
    def called(self) -> list[str]:
        return [call.name for call in self.calls]


def scripted(name: str) -> Callable[..., Any]:
    """A function that logs its call, and does as the item's script says."""

    def function(item: Item, *resources: Any) -> Any:
        compiled = sys._getframe(1).f_code.co_filename == "<askless plan>"
        item.calls.append(Call(name, resources, compiled))
        if name in item.charges:
            askless.charge(item.charges[name])
        if isinstance(value := item.script[name], Failure):
            raise value
        return value

    function.__name__ = name
    return function


Shape = Callable[[Callable[..., Any]], tuple[Callable[..., Any], dict[str, Any]]]
"""Makes a function take batches or be async, and gives the options that say so."""


def plain(function: Callable[..., Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    return function, {}


def result_of(unit: Check | Resource, item: Item) -> Any:
    """What a unit would give, without calling it. A resource's failure becomes its own."""
    for resource in unit.needs:
        result_of(resource, item)
    if isinstance(value := item.script[unit.name], Failure):
        raise value
    return value


def expected(expression: Expression, item: Item) -> bool | Failure | None:
    """The reference evaluator's answer, or the failure that it raises."""
    try:
        return evaluate(expression, lambda check: result_of(check, item))
    except Failure as failure:
        return failure


def in_python(expression: Expression, ask: Callable[[Check], Any]) -> bool:
    """The rule as Python runs `and`, `or` and `not`. It raises where it meets an unknown."""
    if isinstance(expression, Not):
        return not in_python(expression.operand, ask)
    if isinstance(expression, AtLeast):
        wanted, left = expression.count, list(expression.operands)
        while 0 < wanted <= len(left):
            wanted -= in_python(left.pop(0), ask)
        return wanted == 0
    if isinstance(expression, Scorecard):
        wanted, left = expression.threshold, list(expression.weights)
        for operand in expression.operands:
            if sum(min(w, 0) for w in left) < wanted <= sum(max(w, 0) for w in left):
                weight = left.pop(0)
                wanted -= weight and weight * in_python(operand, ask)
        return wanted <= sum(min(w, 0) for w in left)
    if expression.when is None or in_python(expression.when, ask):
        return bool(ask(expression))
    return bool(expression.otherwise)


def checks_in(expression: Expression) -> list[Check]:
    """Every check once, in written order, each after its guard's."""
    if isinstance(expression, Not):
        return checks_in(expression.operand)
    if isinstance(expression, AtLeast | Scorecard):
        return list(dict.fromkeys(c for operand in expression.operands for c in checks_in(operand)))
    return [*([] if expression.when is None else checks_in(expression.when)), expression]


def with_resources(units: Sequence[Check | Resource]) -> list[Check | Resource]:
    """Some units, and every resource that they need, directly or through others."""
    needed = [each for unit in units for each in with_resources(unit.needs)]
    return list(dict.fromkeys([*units, *needed]))


class Scenario:
    """A random rule, and a source of items for it. One seed always gives the same ones.

    Args:
        priced: The share of checks and resources that have a price. The rest are measured.
        trouble: The chance that a check is unknown, and that a check or resource fails.
        scorecards: Whether the rule is a scorecard, and its parts and guards may be too.
        shape: Applied to the function of each check and resource.
    """

    def __init__(
        self,
        seed: int,
        *,
        checks: int = 6,
        priced: float = 1.0,
        trouble: float = 0.1,
        guards: bool = True,
        always: bool = True,
        resources: bool = True,
        scorecards: bool = False,
        shape: Shape = plain,
    ) -> None:
        self._random = rng = random.Random(seed)
        self._trouble, self._is_free = trouble, not priced
        self._scorecards = scorecards
        self._made = 0
        shared: list[Resource] = []

        def basics(name: str) -> dict[str, Any]:
            cost = rng.choice(PRICES) if rng.random() < priced else None
            needs = rng.sample(shared, min(rng.choice((0, 0, 1, 2)), len(shared)))
            function, options = shape(scripted(name))
            return {"fn": function, "name": name, "cost": cost, "needs": needs, **options}

        for name in (f"r{number}" for number in range(rng.randint(0, 3) if resources else 0)):
            shared.append(askless.resource(**basics(name)))

        pool: list[Check] = []
        for name in (f"c{number}" for number in range(checks)):
            settings = basics(name) | {"always": always and rng.random() < 0.08}
            if guards and pool and rng.random() < 0.3:
                settings["when"] = self._expression(pool, depth=rng.choice((0, 0, 1)))
                settings["otherwise"] = rng.choice((None, False, True, UNKNOWN))
            pool.append(askless.check(**settings))

        self.expression = self._expression(pool, depth=rng.randint(1, 3), top=True)
        self.checks = checks_in(self.expression)
        self.units = {unit.name: unit for unit in with_resources(self.checks)}
        self._rates = {check.name: rng.uniform(0.1, 0.9) for check in self.checks}

    def items(self, count: int, *, charging: float = 0.0) -> list[Item]:
        """The next items. `charging` is the chance that a call ends in `askless.charge`."""
        rng, items = self._random, []
        for number in range(self._made, self._made + count):
            script = {name: self._result(name, number) for name in self.units}
            charges = {name: rng.choice(PRICES) for name in self.units if rng.random() < charging}
            items.append(Item(number, script, charges))
        self._made += count
        return items

    def bill(self, item: Item, name: str | None = None) -> float:
        """The price of an item's logged calls, or of those to one unit."""
        names = [each for each in item.called + item.spoiled if name in (None, each)]
        return sum(item.charges.get(each, self.units[each].cost or 0) for each in names)

    def _result(self, name: str, number: int) -> Any:
        rng = self._random
        if rng.random() < self._trouble:
            return Failure(name, number)
        if name not in self._rates:
            return (name, number)
        if rng.random() < self._trouble:
            return UNKNOWN
        values = TRUTHY if rng.random() < self._rates[name] else FALSY
        value = rng.choice(values)
        return value if self._is_free else values[values.index(value) % 4]

    def _expression(
        self, pool: list[Check], depth: int, negated: bool = False, top: bool = False
    ) -> Expression:
        rng = self._random
        flip = rng.random() < 0.25
        negated ^= flip
        if depth == 0:
            # A guarded check may stand under `~` only if it states its `otherwise`.
            usable = [c for c in pool if not negated or c.when is None or c.otherwise is not None]
            result: Expression = rng.choice(usable)
        elif self._scorecards and (top or rng.random() < 0.5):
            depths = [rng.randrange(depth) for _ in range(rng.randint(3 if top else 1, 5))]
            operands = [self._expression(pool, each, negated) for each in depths]
            weights = [rng.choice(WEIGHTS) for _ in operands]
            # Some operands score exactly the threshold, which is where rounding would show.
            k = sum(Fraction(str(weight)) for weight in weights if rng.random() < 0.6)
            result = askless.at_least(k, operands, weights=weights)
        else:
            depths = [rng.randrange(depth) for _ in range(rng.randint(2, 4))]
            operands = [self._expression(pool, each, negated) for each in depths]
            some = askless.at_least(rng.randint(1, len(operands)), operands)
            result = rng.choice((askless.all_of(operands), askless.any_of(operands), some))
        return ~result if flip else result
