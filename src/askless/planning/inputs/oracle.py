"""Distributions that are known by their conditional probabilities, not by a log."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from askless.logic.outcomes import FALSE, TRUE, Outcomes
from askless.logic.status import Status
from askless.planning.costs import PricedRule
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Plan, next_check
from askless.planning.tree import Tree, residual_key
from askless.stats.evidence import tabulate

Oracle = Callable[[int, Outcomes], float]
"""The chance that a check is true, given some other checks' outcomes."""

_MAX_ROWS = 1 << 14
_ORACLE_DRAWS = 1 << 12
_MAX_STEPS = 20_000


@dataclass(frozen=True)
class Independent:
    """The oracle of a product distribution."""

    rates: Sequence[float]

    def __call__(self, check: int, given: Outcomes) -> float:
        return self.rates[check]


def list_items(rule: PricedRule, oracle: Oracle) -> Trace | None:
    """Every possible item with its probability, or None if there are too many."""
    return _enumerate(rule, oracle, 1.0, lambda weight, rate: weight * rate)


def draw_items(rule: PricedRule, oracle: Oracle) -> Trace:
    """Random items, the same ones on every call."""
    random = np.random.default_rng(0)
    if isinstance(oracle, Independent):
        true = random.random((_MAX_ROWS, len(oracle.rates)), np.float32) < oracle.rates
        return Trace(rule, true.view(np.uint8) * np.uint8(TRUE))
    trace = _enumerate(rule, oracle, _ORACLE_DRAWS, lambda n, rate: random.binomial(int(n), rate))
    assert trace is not None
    return trace


def expected_cost(rule: PricedRule, oracle: Oracle, plan: Plan) -> float | None:
    """A plan's exact mean cost, by following each branch, or None if there are too many."""
    formula, costs = rule.formula, rule.costs
    total, steps = 0.0, 0
    level = [(Status(formula, Outcomes()), 0, 1.0)]
    while level:
        if (steps := steps + len(level)) > _MAX_STEPS:
            return None
        following: dict[Hashable, tuple[Status, int, float]] = {}
        for status, paid, reach in level:
            if (check := next_check(plan, status)) is None:
                continue
            total += reach * costs.alone(check, paid)
            paid |= costs.needs[check]
            rate = oracle(check, status.outcomes)
            for outcome, share in ((FALSE, 1 - rate), (TRUE, rate)):
                after = Status(formula, status.outcomes.after(check, outcome))
                if share and (after.askable or after.wanted):
                    key = paid, _merge_key(oracle, plan, after)
                    merged = following[key][2] if key in following else 0.0
                    following[key] = after, paid, merged + reach * share
        level = list(following.values())
    return total


def _merge_key(oracle: Oracle, plan: Plan, status: Status) -> Hashable:
    """Equal for branches with the same future cost. Only independent checks allow merging."""
    if not isinstance(oracle, Independent):
        return status.outcomes
    return residual_key(status), plan.locate(status.outcomes) if isinstance(plan, Tree) else None


def _enumerate(
    rule: PricedRule, oracle: Oracle, total: float, share: Callable[[float, float], float]
) -> Trace | None:
    """Divide a total weight between each check's outcomes in turn."""
    checks = len(rule.formula.checks)
    weights = {Outcomes(): total}
    for check in range(checks):
        earlier, weights = weights, {}
        for given, weight in earlier.items():
            true = share(weight, oracle(check, given))
            for outcome, part in ((FALSE, weight - true), (TRUE, true)):
                if part > 0:
                    weights[given.after(check, outcome)] = part
        if len(weights) > _MAX_ROWS:
            return None
    return Trace(rule, tabulate(list(weights), checks), np.fromiter(weights.values(), np.float64))
