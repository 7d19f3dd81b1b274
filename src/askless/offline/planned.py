"""`Plan`: the result of planning, which saves, loads and runs as a rule's strategy."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from askless.errors import InputError
from askless.files.plans import SavedPlan
from askless.files.saved import read_saved, write_saved
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.plans import Order, arrange
from askless.planning.tree import Fork, Tree
from askless.reports.plan import PlanReport
from askless.reports.views import abridged
from askless.stats.spelling import read_spelled
from askless.strategies.adaptive import Adaptive
from askless.strategies.strategy import Lesson, Strategy


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(PlanReport):
    """What `askless.plan` gives. `Rule(expression, strategy=plan)` follows it as it is."""

    patterns: dict[str, float] = field(default_factory=dict)
    """A summary of the input, for the warm start."""

    def warm_start(self) -> "WarmStart":
        """A strategy that starts from this plan and its evidence, and goes on learning."""
        return WarmStart(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plan as JSON."""
        report = PlanReport(**{k: v for k, v in vars(self).items() if k != "patterns"})
        write_saved(Path(path), SavedPlan(1, report, self.patterns))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        saved = read_saved(Path(path), SavedPlan)
        return cls(**vars(saved.plan), patterns=saved.patterns)

    def to_dict(self) -> dict[str, Any]:
        content = super().to_dict()
        del content["patterns"]
        return content | {"saving": self.saving}

    @property
    def name(self) -> str:
        return "plan"

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy:
        if unmatched := sorted(formula.index.keys() ^ set(self.order)):
            raise InputError(
                f"The plan and the rule do not both have: {abridged(strangers, 5)}. "
                "Plan again for this rule, or use the plan as a warm start."
            )
        order = Order(arrange(formula, (formula.index[name] for name in self.order)))
        if not self.tree:
            return Strategy(order)
        forks = (Fork(formula.index[each.ask], each.if_false, each.if_true) for each in self.tree)
        return Strategy(Tree(tuple(forks), order))


@dataclass(frozen=True)
class WarmStart:
    """The adaptive strategy, as if it had seen a plan's input. The rule may have other checks."""

    plan: Plan
    name: str = "adaptive"

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy:
        index, patterns = formula.index, self.plan.patterns
        order = tuple(index[name] for name in self.plan.order if name in index)
        if not order:
            raise InputError("The plan has none of this rule's checks. Plan again for this rule.")
        evidence = read_spelled(patterns, self.plan.order, index, len(index))
        strategy = Adaptive(formula, costs, seed)
        strategy.absorb(Lesson(order, evidence), costs)
        return strategy
