"""Runs strategies over a trace, through the same code that runs real checks."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.api.strategies import Recipe
from askless.offline.traces import rows_of, runnable
from askless.planning.inputs.trace import Trace
from askless.reports.comparison import Comparison, Replay
from askless.reports.timeline import CostLine, milestones


def replay(trace: Trace, items: int | None = None, **options: Any) -> Rule:
    """A fresh rule with some options, after it has decided the trace's items."""
    rule = _fresh(trace, **options)
    deque(rule.map(rows_of(trace, items)), maxlen=0)
    return rule


def compare(
    trace: Trace, strategies: Sequence[str | Recipe], items: int | None = None, **options: Any
) -> Comparison:
    """Each strategy with `options`, such as a budget, against the exact written order.

    The trace's fields are the strategies' features.
    """
    written = _fresh(trace, strategy="written")
    rules = [_fresh(trace, strategy=strategy, **options) for strategy in strategies]
    exact, written_spending = _follow(written, rows_of(trace, items))
    written_cost = written.report().spent / len(exact)
    replays = []
    for rule in rules:
        answers, spending = _follow(rule, rows_of(trace, items))
        report = rule.report()
        cost = report.spent / report.items
        wrong = Counter(pair for pair in zip(answers, exact, strict=True) if pair[0] != pair[1])
        replays.append(
            Replay(
                strategy=report.strategy,
                mean_cost=cost,
                saving=written_cost / cost if cost else None,
                mistakes=wrong.total(),
                misses=wrong[False, True] + wrong[None, True],
                false_alarms=wrong[True, False] + wrong[True, None],
                report=report,
                spending=spending,
            )
        )
    return Comparison(
        items=len(exact),
        true_items=exact.count(True),
        features=list(trace.fields),
        written_cost=written_cost,
        written_spending=written_spending,
        strategies=replays,
    )


def _follow(rule: Rule, rows: Iterable[Any]) -> tuple[list[bool | None], CostLine]:
    """A rule's answers, and what it had spent at each milestone."""
    stream, inner = rule.map(rows), Inner(rule)
    answers: list[bool | None] = []
    spending = []
    for milestone in milestones():
        if not (more := list(islice(stream, milestone - len(answers)))):
            break
        answers += more
        spending.append((len(answers), inner.spent))
    return answers, spending


def _fresh(trace: Trace, **options: Any) -> Rule:
    given = {name: value for name, value in options.items() if value is not None}
    return Rule(runnable(trace.rule), features=list(trace.fields), on_error="unknown", **given)
