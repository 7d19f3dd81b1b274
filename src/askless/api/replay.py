"""Runs strategies over a trace, through the same code that runs real checks."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from askless.api.rule import Rule
from askless.api.traces import rows_of, runnable
from askless.planning.trace import Trace
from askless.reports.comparison import Comparison, Replay


def replay(trace: Trace, items: int | None = None, **options: Any) -> Rule:
    """A fresh rule with some options, after it has decided the trace's items."""
    rule = Rule(runnable(trace.rule), on_error="unknown", **options)
    deque(rule.map(rows_of(trace, items)), maxlen=0)
    return rule


def compare(
    trace: Trace, strategies: Sequence[str], items: int | None = None, seed: int | None = None
) -> Comparison:
    reports = {
        strategy: replay(trace, items, strategy=strategy, seed=seed).report()
        for strategy in dict.fromkeys([*strategies, "written"])
    }
    written = reports["written"]
    replays = [
        Replay(
            strategy=strategy,
            mean_cost=report.spent / report.items,
            saving=written.spent / report.spent if report.spent else None,
            order=report.order,
        )
        for strategy, report in reports.items()
        if strategy in strategies
    ]
    return Comparison(
        items=written.items, written_cost=written.spent / written.items, strategies=replays
    )
