"""Strategies by name."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from askless.api.learning import GreedyLearning, NaiveLearning
from askless.logic.formula import Formula
from askless.options import one_of
from askless.planning.costs import Costs
from askless.planning.plans import written
from askless.runtime.engine import StrategyMaker
from askless.strategies.adaptive import Adaptive
from askless.strategies.strategy import Cheapest, Strategy

STRATEGIES: dict[str, Callable[[Formula, Costs, int | None], Strategy]] = {
    "adaptive": Adaptive,
    "written": lambda formula, costs, seed: Strategy(written(formula)),
    "cheapest": lambda formula, costs, seed: Cheapest(formula, costs),
    "naive-learning": NaiveLearning().start,
    "greedy-learning": GreedyLearning().start,
    "naive-learning-paper": NaiveLearning(epsilon=0.2, gamma=0.1, delta=0.05).start,
    "greedy-learning-paper": GreedyLearning(epsilon=0.2, gamma=0.1, delta=0.05).start,
}


@runtime_checkable
class Recipe(Protocol):
    """A strategy that takes more than a name to describe, such as a plan. It must pickle."""

    @property
    def name(self) -> str: ...

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy: ...


def resolve(strategy: object, seed: int | None) -> tuple[str, StrategyMaker]:
    """A strategy's name, and the function that starts it."""
    if isinstance(strategy, Recipe):
        return strategy.name, lambda formula, costs: strategy.start(formula, costs, seed)
    name = one_of(strategy, "strategy", STRATEGIES)
    return name, lambda formula, costs: STRATEGIES[name](formula, costs, seed)
