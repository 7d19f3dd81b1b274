"""Strategies by name."""

from collections.abc import Callable

from askless.errors import InputError, suggest
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.plans import written
from askless.runtime.core import StrategyMaker
from askless.strategies.adaptive import Adaptive
from askless.strategies.strategy import Cheapest, Strategy

STRATEGIES: dict[str, Callable[[Formula, Costs, int | None], Strategy]] = {
    "adaptive": Adaptive,
    "written": lambda formula, costs, seed: Strategy(written(formula)),
    "cheapest": lambda formula, costs, seed: Cheapest(formula, costs),
}


def resolve(strategy: object, seed: int | None) -> tuple[str, StrategyMaker]:
    """A strategy's name, and the function that starts it."""
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise InputError(f'No strategy is named "{strategy}". {suggest(str(strategy), STRATEGIES)}')
    return strategy, lambda formula, costs: STRATEGIES[strategy](formula, costs, seed)
