"""Recording a trace from a rule, and turning a trace back into checks that can be run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from functools import cache
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from askless.api.reporting import report_on
from askless.errors import InputError, SpendingCapError, suggest
from askless.logic.expression import Expression
from askless.logic.outcomes import UNKNOWN, members
from askless.logic.parsing import parse_with
from askless.logic.status import Status
from askless.planning.costs import Costs, PricedRule
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Everything
from askless.reports.report import Report
from askless.runtime.checks import Check, Resource
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.program import Program
from askless.strategies.strategy import Strategy

Row = bytes | dict[int | str, Any]
"""An item of a replay: each outcome under its check's number, and each field under its name."""

_FIELD_SEARCH = 1000  # items that are searched for a field, before it is taken for a mistake


class RecordedFailure(Exception):
    """The check failed on this item when the trace was recorded."""


def record(
    expression: Expression,
    items: Iterable[Any],
    price_per_second: float | None = None,
    max_spend: float | None = None,
    fields: Sequence[str] = (),
) -> tuple[Trace, Report]:
    """Ask every check that its guard allows, on every item. A unit's cost is its mean.

    The trace also keeps the items' `fields`.

    Raises:
        SpendingCapError: With the trace and the report of the items before as its `partial`.
    """
    program = Program(expression)
    checks = range(len(program.checks))
    strategy = Strategy(Everything(tuple(checks)))
    engine = Engine(
        program,
        lambda *_: strategy,
        strategy_name="every check",
        raises=False,
        price_per_second=price_per_second,
        max_spend=max_spend,
    )
    outcomes = bytearray()
    items_kept, cap_error = 0, None

    def keep(evaluation: Evaluation) -> None:
        nonlocal items_kept
        if max_spend is not None and Status(program.formula, evaluation.step.outcomes).allowed:
            raise SpendingCapError(
                f"Recording asks every check, and would pass max_spend={max_spend:g} at item "
                f"{items_kept + 1:,}. Record fewer with --items, or raise max_spend."
            )
        outcomes.extend(map(evaluation.step.outcomes.of, checks))
        items_kept += 1

    columns: dict[str, list[object]] = {field: [] for field in fields}
    try:
        _decide_all(engine, _copying_fields(items, columns) if fields else items, keep)
    except SpendingCapError as error:
        cap_error = error
    if not items_kept:
        raise cap_error or InputError(
            "There are no items to record. Give a sample with at least one."
        )

    report = report_on(engine)
    totals = [(each.cost, each.asked) for each in report.checks.values()]
    totals += [(each.cost, each.fetched) for each in report.resources.values()]
    prices: list[float] = []
    estimator = engine.accounts.estimator
    for unit, (cost, calls), warm_up in zip(program.units, totals, estimator.warm_up, strict=True):
        fixed = unit.cost is not None and not estimator.gauges[len(prices)].charges
        steady = max(cost - estimator.value(0, warm_up), 0)
        prices.append(unit.cost or 0.0 if fixed or not calls else steady / calls)
    rule = PricedRule(program.formula, program.names, Costs(prices, program.needs[: len(checks)]))
    table = np.frombuffer(outcomes, np.uint8).reshape(items_kept, len(checks))
    trace = Trace(rule, table, fields={name: each[:items_kept] for name, each in columns.items()})
    if cap_error:
        cap_error.partial = trace, report
        raise cap_error
    return trace, report


def _copying_fields(items: Iterable[Any], columns: dict[str, list[object]]) -> Iterator[Any]:
    """Pass on the items, and add their fields to `columns`. A misspelt one costs no calls."""
    rest = iter(items)
    head = list(islice(rest, _FIELD_SEARCH))
    present = {str(name) for item in head if isinstance(item, Mapping) for name in item}
    for field in columns:
        if head and field not in present:
            fix = suggest(field, present) if present else "Give records with named fields."
            raise InputError(f'The feature "{field}" is not a field of the items. {fix}')
    for item in chain(head, rest):
        for field, values in columns.items():
            values.append(item.get(field) if isinstance(item, Mapping) else None)
        yield item


def _decide_all(engine: Engine, items: Iterable[Any], keep: Callable[[Evaluation], None]) -> None:
    """Pass on each finished item in order, from the executor that the checks call for."""
    if engine.program.async_unit is None:
        for evaluation in BatchExecutor(engine).run(map(engine.open, items)):
            keep(evaluation)
        return

    import asyncio  # slow to import

    from askless.jobs.driving import CONCURRENCY
    from askless.runtime.executors.tasks import AsyncExecutor

    async def drain() -> None:
        async with aclosing(AsyncExecutor(engine).stream(items, CONCURRENCY)) as evaluations:
            async for evaluation in evaluations:
                keep(evaluation)

    asyncio.run(drain())


def runnable(rule: PricedRule) -> Expression:
    """The rule over checks that read their outcomes from a trace's row, at the trace's prices."""
    formula, prices = rule.formula, rule.costs.prices

    @cache
    def resource(unit: int) -> Resource:
        return Resource(lambda row: None, name=rule.names[unit], cost=prices[unit])

    @cache
    def check(name: str) -> Check:
        column = formula.index[name]
        atom = formula.checks[column]

        def outcome(row: Row, *resources: None) -> object:
            if row[column] >= len(_RETURNED):
                raise RecordedFailure(name)
            return _RETURNED[row[column]]

        return Check(
            outcome,
            name=name,
            cost=prices[column],
            needs=map(resource, members(rule.costs.needs[column])),
            when=None if atom.when is None else parse_with(str(atom.when), check),
            otherwise=atom.otherwise,
            always=atom.always,
            exact=atom.exact,
        )

    return parse_with(str(formula.expression), check)


def rows_of(trace: Trace, items: int | None = None) -> Iterator[Row]:
    """The items for `runnable`, cut or cycled to a length."""
    if trace.blanks:
        raise InputError(
            f"The trace has {trace.blanks:,} blank outcomes, which a strategy might ask for. "
            "Make a whole one with askless record, or leave out --features."
        )
    if trace.weights is not None:
        raise InputError("A replay takes items one by one. Remove the weights, or --features.")
    if trace.fields and items and items > len(trace.table):
        raise InputError(
            f"The trace has only {len(trace.table):,} items. A stand-in would memorise repeated "
            "ones, and overstate the saving. Record more, or leave out --items or --features."
        )
    rows: list[Row] = [row.tobytes() for row in trace.table]
    if trace.fields:
        keys: list[int | str] = [*range(trace.table.shape[1]), *trace.fields]
        rows = [
            dict(zip(keys, [*row, *values], strict=True))
            for row, *values in zip(rows, *trace.fields.values(), strict=True)
        ]
    return islice(cycle(rows), items or len(rows))


_RETURNED = (False, UNKNOWN, True)
