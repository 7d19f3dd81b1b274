"""`Plan`: the result of planning, which saves, loads and runs as a rule's strategy."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from askless.errors import InputError
from askless.files.plans import SavedPlan
from askless.files.saved import read_saved, write_saved
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.plans import Order, arrange
from askless.planning.tree import Fork, Tree
from askless.reports.pictures import DrawnBranch
from askless.reports.plan import PlanReport
from askless.reports.views import abridged
from askless.stats.encoding import decode_patterns
from askless.strategies.adaptive import Adaptive
from askless.strategies.strategy import Strategy, StrategyState


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(PlanReport):
    """The result of `askless.plan`. `Rule(expression, strategy=plan)` follows it unchanged.

    Attributes:
        order: Every check's name, in the order to ask.
        tree: A decision tree that runs ahead of the order, if the method gave one.
        expected_cost: The order's mean cost for an item.
        written_cost: The same for the order in which the rule is written.
        lower_bound: A mean cost that no method can go below on this input. It is that of perfect
            foresight, or a little lower where that is hard to compute.
        method: The planner that was used.
        guarantee: What is proven about the plan, or None.

    Example:
        >>> import askless
        >>> best = askless.plan("a or b", costs={"a": 4, "b": 1}, log={"a": [True], "b": [True]})
        >>> best.order, best.saving
        (['b', 'a'], 4.0)
    """

    patterns: dict[str, float] = field(default_factory=dict)
    """A summary of the input, for the warm start."""
    drawing: DrawnBranch | None = field(default=None, compare=False)
    """The tree with the rule's answers. It is not saved, since a plan may serve other rules."""

    def warm_start(self) -> "WarmStart":
        """Start from this plan and its evidence, and go on learning.

        Returns:
            A value for `Rule(..., strategy=)`. The rule may have checks that the plan lacks.
        """
        return WarmStart(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plan as JSON.

        Args:
            path: The file to write or replace.
        """
        report = PlanReport(**{each.name: getattr(self, each.name) for each in fields(PlanReport)})
        write_saved(Path(path), SavedPlan(1, report, self.patterns))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved plan.

        Args:
            path: A file that `save` wrote.

        Returns:
            The plan.
        """
        saved = read_saved(Path(path), SavedPlan)
        return cls(**vars(saved.plan), patterns=saved.patterns)

    def to_dict(self) -> dict[str, Any]:
        """Return the plan and its costs as plain data, ready for JSON."""
        content = super().to_dict()
        del content["patterns"], content["drawing"]
        return content | {"saving": self.saving}

    @property
    def name(self) -> str:
        return "plan"

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy:
        """Build the strategy that follows this plan. `Rule` calls this."""
        if unmatched := sorted(formula.index.keys() ^ set(self.order)):
            raise InputError(
                f"The plan and the rule do not both have: {abridged(unmatched, 5)}. "
                "Plan again for this rule, or use the plan as a warm start."
            )
        order = Order(arrange(formula, (formula.index[name] for name in self.order)))
        if not self.tree:
            return Strategy(order)
        forks = (Fork(formula.index[each.ask], each.if_false, each.if_true) for each in self.tree)
        return Strategy(Tree(tuple(forks), order))

    def _drawn_tree(self) -> DrawnBranch | None:
        return self.drawing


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
        evidence = decode_patterns(patterns, self.plan.order, index, len(index))
        strategy = Adaptive(formula, costs, seed)
        strategy.absorb(StrategyState(order, evidence), costs)
        return strategy
