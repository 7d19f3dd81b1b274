"""The distribution of outcomes, from a log or an oracle, in the forms that planners take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askless.planning.costs import PricedRule
from askless.planning.inputs.blanks import fill_blanks
from askless.planning.inputs.oracle import (
    Independent,
    Oracle,
    draw_items,
    expected_cost,
    list_items,
)
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Order, Plan
from askless.planning.problem import Problem
from askless.planning.tree import Tree

_WEIGHTED_ROW_SLOWDOWN = 8  # how many times slower a weighted row is than a plain one, roughly
_MERGE_ABOVE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Distribution:
    trace: Trace
    """Rows with no blanks."""
    oracle: Oracle | None = None
    sampled: bool = False
    """Whether the rows are random draws from a model, so that what they give is an estimate."""

    @classmethod
    def from_log(cls, log: Trace) -> "Distribution":
        trace = fill_blanks(merge_duplicates(log)) if log.blanks else log
        if len(trace.table) > _MERGE_ABOVE_ROWS:
            merged = merge_duplicates(trace)
            if trace.weights is not None or len(merged.table) * _WEIGHTED_ROW_SLOWDOWN < len(
                trace.table
            ):
                trace = merged
        return cls(trace, sampled=bool(log.blanks))

    @classmethod
    def from_oracle(cls, rule: PricedRule, oracle: Oracle) -> "Distribution":
        listed = list_items(rule, oracle)
        return cls(listed or draw_items(rule, oracle), oracle, sampled=listed is None)

    @property
    def problem(self) -> Problem:
        return self.trace.problem

    @property
    def independent(self) -> bool:
        return isinstance(self.oracle, Independent)

    @property
    def has_guarded_always(self) -> bool:
        """Whether an `always` check has a guard, whose checks then run first in any order."""
        formula = self.problem.formula
        return any(formula.checks[check].always for check in formula.guards)

    @cached_property
    def rates(self) -> list[float]:
        """Each check's chance of true, where its guard allows it."""
        if isinstance(self.oracle, Independent):
            return list(self.oracle.rates)
        sample, allowed = self.problem.sample, self.problem.complete.allowed
        return [
            sample.mass(true & allowed(check)) / (sample.mass(allowed(check)) or 1)
            for check, true in enumerate(sample.true)
        ]

    @cached_property
    def two_valued(self) -> bool:
        """Whether every outcome that a guard allows is true or false."""
        sample, allowed = self.problem.sample, self.problem.complete.allowed
        columns = enumerate(zip(sample.true, sample.false, strict=True))
        return not any(allowed(check) & ~(true | false) for check, (true, false) in columns)

    def mean_cost(self, plan: Plan) -> tuple[float, bool]:
        """A plan's mean cost, and whether that is exact."""
        if self.sampled and self.oracle is not None:
            cost = expected_cost(self.trace.rule, self.oracle, plan)
            if cost is not None:
                return cost, True
        if self.has_guarded_always and isinstance(plan, Order):
            plan = Tree((), plan)  # The same choices, but priced by following them.
        return self.problem.cost(plan), not self.sampled


def merge_duplicates(trace: Trace) -> Trace:
    """The same distribution, with equal rows merged into one of their total weight."""
    table = np.ascontiguousarray(trace.table)
    whole_rows = table.view(f"V{table.shape[1]}").ravel()
    _, first, groups = np.unique(whole_rows, return_index=True, return_inverse=True)
    return Trace(trace.rule, table[first], np.bincount(groups, trace.weights).astype(np.float64))
