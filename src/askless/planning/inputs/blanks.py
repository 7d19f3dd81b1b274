"""Logs with blanks, where production short-circuited: imputation, and bounds on the cost."""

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
_MAX_CELLS = 1 << 23


def fill_blanks(trace: Trace) -> Trace:
    """Complete rows sampled from a model that takes the blanks to be missing at random."""
    weights = np.ones(len(trace.table)) if trace.weights is None else trace.weights
    # Shares in place of counts would let the model's prior outweigh the log.
    weights = weights * max(1.0, len(weights) / weights.sum())
    rows, items = min(_ROWS, _MAX_CELLS // trace.table.shape[1]), round(weights.sum())
    # A whole number of copies of each item keeps the log's proportions exactly.
    rows = items * max(rows // items, 1) if items <= 10 * rows else 10 * rows
    return Trace(trace.rule, Mixture(trace.table, weights).complete(rows, np.random.default_rng(0)))


def cost_range(trace: Trace, order: Order) -> tuple[float, float]:
    """Bounds on an order's mean cost that hold whatever the blanks hide."""
    worst = trace.problem.sample
    blanks = rows_with(trace.table, UNASKED)
    best = replace(
        worst,
        true=[rows | blank for rows, blank in zip(worst.true, blanks, strict=True)],
        false=[rows | blank for rows, blank in zip(worst.false, blanks, strict=True)],
    )
    low, high = (_Bound(trace, best, worst), _Bound(trace, worst, best))
    return low.cost(order), high.cost(order)


class _Bound(Problem):
    """A true outcome can save (by settling) or cost (by passing a guard), so it has two samples."""

    def __init__(self, trace: Trace, settling: Sample, guarding: Sample) -> None:
        super().__init__(trace.rule.formula, trace.rule.costs, settling)
        self._allowed = Problem(self.formula, self.costs, guarding).complete.allowed

    def askable(self, passed: int) -> list[int]:
        seen = [self.sample.rows if passed >> check & 1 else 0 for check in self.checks]
        relevant_rows = Ranges(self.formula, self.sample, seen).relevant_rows()
        return [rows & self._allowed(check) for check, rows in enumerate(relevant_rows)]
