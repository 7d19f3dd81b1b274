"""Forecast from a trace what each of a range of error budgets would save."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from askless.budget.guarantee.terms import Budget
from askless.budget.stream.forecast import forecast
from askless.budget.stream.stop_search import find_options, rearranged
from askless.errors import InputError
from askless.logic.outcomes import members
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Order, written
from askless.reports.frontier import BudgetForecast, Frontier

_BUDGETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
_LENGTHS = (10_000, 100_000, 1_000_000)
_MAX_ROWS = 50_000


def frontier(trace: Trace, order: Sequence[str], confidence: float | None = None) -> Frontier:
    """What each budget would save, starting from a good exact order."""
    level = Budget().confidence if confidence is None else confidence
    if trace.blanks:
        raise InputError(
            f"The frontier needs every outcome, and {trace.blanks:,} are blank. "
            "Make a whole trace with askless record."
        )
    if len(trace.table) > _MAX_ROWS:
        rows = np.random.default_rng(0).choice(len(trace.table), _MAX_ROWS, replace=False)
        weights = None if trace.weights is None else trace.weights[rows]
        trace = Trace(trace.rule, trace.table[rows], weights)
    problem, formula = trace.problem, trace.rule.formula
    plan = Order(tuple(formula.index[name] for name in order))
    exact_cost, written_cost = problem.cost(plan), problem.cost(written(formula))
    if not exact_cost:
        raise InputError("The exact answers cost nothing, so a budget has nothing to save.")
    true_share = problem.sample.mass(problem.complete[formula.root].true)
    plans = list(rearranged(problem, plan.order))
    found = find_options(problem, plans, Budget(max_error=0.5), unseen=0.5 / len(trace.table))

    def forecast_budget(max_error: float) -> BudgetForecast:
        stream = forecast(Budget(max_error, confidence=level), found, exact_cost, true_share)
        points = list(takewhile(lambda point: point.items < 1.1 * _LENGTHS[-1], stream))
        costs = np.interp(_LENGTHS, [each.items for each in points], [each.cost for each in points])
        taken = [point.option for point in points if point.option]
        return BudgetForecast(
            max_error=max_error,
            pays_after=next((point.items for point in points if point.option), None),
            savings=(written_cost / costs).tolist(),
            error=points[-1].error,
            skipping=[formula.names[i] for i in members(taken[-1].skipping if taken else 0)],
        )

    return Frontier(
        items=list(_LENGTHS),
        confidence=level,
        exact_saving=written_cost / exact_cost,
        true_share=true_share,
        budgets=[forecast_budget(max_error) for max_error in _BUDGETS],
    )
