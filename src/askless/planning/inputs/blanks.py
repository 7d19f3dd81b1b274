"""Logs with blanks, where production short-circuited: a model's guess, and bounds without one."""

from dataclasses import replace

import numpy as np

from askless.logic.outcomes import UNASKED
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Order
from askless.planning.problem import Problem
from askless.planning.ranges import Ranges
from askless.stats.mixture import Mixture
from askless.stats.sample import Sample, rows_with

_ROWS = 20_000
_MOST_CELLS = 1 << 23


def fill_blanks(trace: Trace) -> Trace:
    """Whole rows drawn from a model that takes the blanks to be missing at random."""
    weights = np.ones(len(trace.table)) if trace.weights is None else trace.weights
    # Shares in place of counts would let the model's prior outweigh the log.
    weights = weights * max(1.0, len(weights) / weights.sum())
    rows, items = min(_ROWS, _MOST_CELLS // trace.table.shape[1]), round(weights.sum())
    # A whole number of copies of each item keeps the log's proportions exactly.
    rows = items * max(rows // items, 1) if items <= 10 * rows else 10 * rows
    return Trace(trace.rule, Mixture(trace.table, weights).complete(rows, np.random.default_rng(0)))


def cost_range(trace: Trace, order: Order) -> tuple[float, float]:
    """Bounds on an order's mean cost that hold whatever the blanks hide."""
    unhelpful = trace.problem.sample
    blanks = rows_with(trace.table, UNASKED)
    helpful = replace(
        unhelpful,
        true=[rows | blank for rows, blank in zip(unhelpful.true, blanks, strict=True)],
        false=[rows | blank for rows, blank in zip(unhelpful.false, blanks, strict=True)],
    )
    low, high = _Extreme(trace, helpful, unhelpful), _Extreme(trace, unhelpful, helpful)
    return low.cost(order), high.cost(order)


class _Extreme(Problem):
    """A true outcome saves by settling and costs by opening a guard, so each has its own sample."""

    def __init__(self, trace: Trace, settling: Sample, guarding: Sample) -> None:
        super().__init__(trace.rule.formula, trace.rule.costs, settling)
        self._allowed = Problem(self.formula, self.costs, guarding).complete.allowed

    def askable(self, passed: int) -> list[int]:
        seen = [self.sample.rows if passed >> check & 1 else 0 for check in self.checks]
        mattering = Ranges(self.formula, self.sample, seen).mattering()
        return [rows & self._allowed(check) for check, rows in enumerate(mattering)]
