"""Divides a rule's risk δ and its spending cap among streams that each keep their own ledger.

Each stream's bound holds at all times, so it holds wherever that stream ends. The shares of δ sum
to at most δ, and every limit is linear in the counts, so the limits hold for all of them together.
"""

from collections.abc import Mapping
from typing import Any

from askless.budget.ledger import FOR_RESTARTS
from askless.budget.terms import Budget


def divide(
    options: Mapping[str, Any], parts: float, *, spent: float = 0.0, spenders: int = 1
) -> dict[str, Any]:
    """A rule's options for a stream with δ ÷ `parts`, and an equal share of the unspent cap."""
    risk = 1 - options.get("confidence", Budget.confidence)
    shared = {**options, "confidence": 1 - risk / parts}
    if (cap := options.get("max_spend")) is not None:
        shared["max_spend"] = max(cap - spent, 0) / spenders
    return shared


def parts_for_start(start: int, streams: int = 1) -> float:
    """What to divide δ by for a start, counted from 0. Those past `streams` follow a crash.

    However many starts there are, their shares sum to under 1.

    >>> [round(1 / parts_for_start(start, streams=2), 3) for start in range(4)]
    [0.45, 0.45, 0.05, 0.017]
    """
    restart = start - streams + 1
    return restart * (restart + 1) / FOR_RESTARTS if restart > 0 else streams / (1 - FOR_RESTARTS)
