"""Recording a trace from a rule, and turning a trace back into checks that can be run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.errors import InputError, SpendingCapError, suggest
from askless.logic.expression import Expression
from askless.logic.formula import Formula
from askless.logic.outcomes import FAILED, UNKNOWN, Outcomes, members
from askless.logic.parsing import parse_with
from askless.logic.status import Status
from askless.planning.costs import Costs, PricedRule
from askless.planning.inputs.trace import Trace
from askless.planning.plans import Everything
from askless.reports.report import Report
from askless.runtime.calls.outcomes import outcome_of
from askless.runtime.checks import Check, Resource
from askless.runtime.decision import Decision
from askless.strategies.strategy import Strategy

Row = bytes | dict[int | str, Any]
"""An item of a replay: each outcome under its check's number, and each field under its name."""

_FIELD_SEARCH = 1000  # items that are searched for a field, before it is taken for a mistake


class RecordedFailure(Exception):
    """The check failed on this item when the trace was recorded."""


class _EveryCheck:
    name = "every check"

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy:
        return Strategy(Everything(tuple(range(len(formula.checks)))))


def record(
    expression: Expression, items: Iterable[Any], fields: Sequence[str] = (), **options: Any
) -> tuple[Trace, Report]:
    """Ask every check that its guard allows, on every item. A unit's cost is its mean.

    The trace also keeps the items' `fields`. The options are those of `Rule`, such as `cache`.

    Raises:
        SpendingCapError: With the trace and the report of the items before as its `partial`.
    """
    rule = Rule(expression, strategy=_EveryCheck(), on_error="unknown", **options)
    inner = Inner(rule)
    program, checks = inner.program, range(len(rule.checks))
    columns: dict[str, list[object]] = {field: [] for field in fields}
    items = _copying_fields(items, columns) if fields else items
    rows, is_capped = [], False
    try:
        for decision in rule.decisions(items, concurrency=inner.concurrency(None)):
            outcomes = _outcomes(decision, rule.checks)
            # The answer may be settled although the cap has refused a check.
            if rule.max_spend is not None and Status(program.formula, outcomes).allowed:
                is_capped = True
                break
            rows.append(bytes(map(outcomes.of, checks)))
    except SpendingCapError:
        is_capped = True

    result = None
    if rows:
        costs = Costs(inner.prices(), program.needs[: len(checks)])
        table = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), len(checks))
        kept = {name: values[: len(rows)] for name, values in columns.items()}
        result = (
            Trace(PricedRule(program.formula, program.names, costs), table, fields=kept),
            rule.report(),
        )
    if is_capped:
        raise SpendingCapError(
            f"Recording asks every check, and would pass max_spend={rule.max_spend:g} at item "
            f"{len(rows) + 1:,}. Record fewer with --items, or raise max_spend.",
            result,
        )
    if result is None:
        raise InputError("There are no items to record. Give a sample with at least one.")
    return result


def _outcomes(decision: Decision, checks: Sequence[Check]) -> Outcomes:
    outcomes = Outcomes()
    for number, check in enumerate(checks):
        if check.name in decision.errors:
            outcomes = outcomes.after(number, FAILED)
        elif check.name in decision.values:
            outcomes = outcomes.after(number, outcome_of(decision.values[check.name], check))
    return outcomes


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
