"""A join's forecast, from that of a table of its first candidates."""

from dataclasses import replace

import numpy as np

from askless.budget.guarantee.table_ledger import rate_for
from askless.budget.guarantee.terms import Budget
from askless.reports.forecast import EVERYTHING, Forecast, Option
from askless.tables.buying import Buyer
from askless.tables.table import Status, Table

_ALL_PAIRS_RANGE = 1.5


def join_options(
    forecast: Forecast, buyer: Buyer, budget: Budget, others: int, sampled: int
) -> list[Option]:
    """The last is for the candidates alone, and the one before it is for all pairs.

    Args:
        others, sampled: How many pairs are not candidates, and how many of those a join samples.
    """
    options, price = {each.limits: each for each in forecast.options}, buyer.stops.dearest
    exact = options[EVERYTHING]
    found = [
        _plus(exact, "asking every pair", others, price),
        _plus(exact, "asking every candidate", sampled, price),
    ]
    if budget.terms:
        limits, audits = forecast.limits, _audit_rate(buyer.table, budget) * others
        found.append(_plus(exact, f"{limits}, over all pairs", audits, price, _ALL_PAIRS_RANGE))
        found.append(_plus(options[limits], limits, sampled, price))
    return found


def with_options(forecast: Forecast, options: list[Option], chosen: int, spent: float) -> Forecast:
    """`spent` is what the embeddings cost, which every option needs."""
    options = [
        replace(e, cost=e.cost + spent, low_cost=e.low_cost + spent, high_cost=e.high_cost + spent)
        for e in options
    ]
    names = "limits", "calls", "low", "high", "cost"
    figures = {name: getattr(options[chosen], name) for name in names}
    pilot_cost = forecast.pilot_cost + spent
    return replace(forecast, **figures, noun="candidate", options=options, pilot_cost=pilot_cost)


def _plus(option: Option, name: str, calls: float, price: float, spread: float = 1) -> Option:
    """With some more calls, which may be `spread` times as many or as few."""
    fewest, most = calls / spread, calls * spread
    return Option(
        name,
        round(option.calls + calls),
        round(option.low + fewest),
        round(option.high + most),
        option.cost + calls * price,
        option.low_cost + fewest * price,
        option.high_cost + most * price,
    )


def _audit_rate(table: Table, budget: Budget) -> float:
    """The least at which a sample with no catch would vouch for pairs that all seem false."""
    is_scored = (table.status == Status.EXACT) | (table.savings > 0)
    chances = np.where(table.status == Status.EXACT, table.answers == 1, table.chances[:, 0])
    matches = float(chances[is_scored].mean()) * len(table) if is_scored.any() else 0
    recall = budget.min_recall or 1
    risk = (1 - budget.confidence) / len(budget.terms)
    return float(rate_for(0, matches * (1 - recall) / recall, risk))
