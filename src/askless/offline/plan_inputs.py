"""Turns the many forms in which users give a rule, costs and outcomes into those of planners."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from askless.api.rule import Rule
from askless.errors import InputError, InputWarning, caller_level, suggest
from askless.files.offline.cells import outcomes_of, read_outcome
from askless.files.offline.costs import CostRow, read_costs
from askless.files.offline.logs import WEIGHT, read_log
from askless.files.offline.traces import price_formula, price_rule
from askless.files.streams import read_lines
from askless.logic.expression import Expression
from askless.logic.formula import Formula
from askless.logic.outcomes import TRUE, UNKNOWN, Outcomes, members
from askless.options import amount
from askless.planning.costs import PricedRule
from askless.planning.inputs.oracle import Independent, Oracle
from askless.planning.inputs.trace import Trace
from askless.runtime.checks import Check
from askless.runtime.program import Program

File = str | os.PathLike[str]
NamedOracle = Callable[[str, Mapping[str, bool]], float]


def priced(
    rule: File | Expression | Rule, costs: File | Mapping[str, float] | None
) -> tuple[PricedRule, dict[str, float]]:
    """The rule with its costs, and any probabilities that the cost table holds."""
    if isinstance(costs, str | os.PathLike):
        source, rows = Path(costs), read_costs(Path(costs))
    elif isinstance(costs, Mapping | None):
        source, given = Path("costs"), (costs or {}).items()
        rows = {name: CostRow(0, amount(cost, f'The cost of "{name}"')) for name, cost in given}
    else:
        raise TypeError(f"costs must be a file, or a mapping from name to cost, not {costs!r}.")

    if isinstance(rule, Expression | Rule):
        formula = Formula(rule.expression if isinstance(rule, Rule) else rule)
        result = price_formula(formula, _with_declared(formula, rows), source)
    elif not isinstance(rule, str | os.PathLike):
        raise TypeError(f"plan takes a trace folder, rule text or a Rule, not {rule!r}.")
    elif costs is None:
        raise InputError("A rule given as text has no costs. Give a cost for each check.")
    elif isinstance(rule, os.PathLike) or os.path.isfile(rule):  # noqa: PTH113 (long text raises)
        result = price_rule("".join(read_lines(Path(rule))), os.fspath(rule), rows, source)
    else:
        result = price_rule(rule, "the rule", rows, source)
    return result, {n: row.probability for n, row in rows.items() if row.probability is not None}


def logged(rule: PricedRule, log: Any) -> Trace:
    """A file, a dataframe, a mapping of columns or an iterable of mappings, as a trace."""
    names = rule.formula.names
    if isinstance(log, str | os.PathLike):
        trace = Trace(rule, *read_log(Path(log), names))
        if trace.weights is not None:
            _say_that_rows_are_weighted(os.fspath(log))
        return trace
    columns = _columns(log, [*names, WEIGHT])
    for name in names:
        if name not in columns:
            raise InputError(f'The log has no column for "{name}". Add it, blank if never asked.')
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise InputError("The log's columns differ in length. Put None where a check was unasked.")
    if lengths == {0}:
        raise InputError("The log has no items. Add some.")
    table = np.stack([_outcomes(name, columns[name]) for name in names], axis=1)
    if WEIGHT in names or WEIGHT not in columns:
        return Trace(rule, table)
    weights = np.array([amount(weight, "Each row's weight") for weight in columns[WEIGHT]])
    if not weights.any():
        raise InputError("Every weight in the log is zero. Give some items a weight.")
    if hasattr(log, "columns"):  # A mapping is built for the purpose, but a frame has other data.
        _say_that_rows_are_weighted("The log")
    return Trace(rule, table, weights)


def independent_oracle(rule: PricedRule, probabilities: Mapping[str, float]) -> Independent:
    names = rule.formula.names
    for name in names:
        if name not in probabilities:
            unused = probabilities.keys() - set(names)
            fix = suggest(name, unused) if unused else "Give one for each check, or give a log."
            raise InputError(f'There is no probability for "{name}". {fix}')
    return Independent([_probability(probabilities[name], name) for name in names])


def indexed_oracle(rule: PricedRule, oracle: NamedOracle) -> Oracle:
    """Adapt a user's oracle, which takes names, to the check indices that planners use."""
    names = rule.formula.names

    def ask(check: int, given: Outcomes) -> float:
        known = {names[each]: given.of(each) == TRUE for each in members(given.asked)}
        return _probability(oracle(names[check], known), names[check])

    return ask


def _with_declared(formula: Formula, rows: dict[str, CostRow]) -> dict[str, CostRow]:
    """Fill in the costs and needs that checks and resources declare and the rows do not."""
    if not all(isinstance(check, Check) for check in formula.checks):
        return rows
    joined = dict(rows)
    for unit in Program(formula.expression).units:
        if unit.name not in rows and (unit.cost is None or unit.price_of):
            raise InputError(
                f'"{unit.name}" declares no cost. Give it one in costs=, '
                "or measure it with askless record and plan from the trace."
            )
        row = rows.get(unit.name) or CostRow(0, unit.cost or 0.0)
        joined[unit.name] = row._replace(needs=row.needs or tuple(r.name for r in unit.needs))
    return joined


def _columns(log: Any, wanted: Sequence[str]) -> dict[str, Sequence[Any]]:
    names = log if isinstance(log, Mapping) else getattr(log, "column_names", None)
    names = getattr(log, "columns", None) if names is None else names
    if names is not None:
        return {name: _cells(log[name]) for name in wanted if name in names}
    rows = list(log) if isinstance(log, Iterable) else [log]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError(
            "A log is a file, a dataframe, a mapping from check name to outcomes, "
            "or a list with a mapping for each item."
        )
    # A check that no item needed is blank throughout, but a row's weight cannot be.
    weighted = any(WEIGHT in row for row in rows)
    return {name: [row.get(name) for row in rows] for name in wanted if name != WEIGHT or weighted}


def _cells(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype == np.bool_:
        return column
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def _outcomes(name: str, cells: Sequence[Any]) -> Any:
    if isinstance(cells, np.ndarray):
        return cells.view(np.uint8) * np.uint8(TRUE)

    def spelling(cell: object) -> str:
        if cell is UNKNOWN:
            return "unknown"
        # Each dataframe library has a null of its own, known here by how it prints.
        return "" if (text := str(cell)) in ("None", "nan", "<NA>") else text

    spellings: dict[str, int] = {}
    numbers = [spellings.setdefault(spelling(cell), len(spellings)) for cell in cells]
    for text in spellings:
        if read_outcome(text) is None:
            raise InputError(
                f'In the log\'s column "{name}", {cells[numbers.index(spellings[text])]!r} is not '
                'an outcome. Give True, False, askless.UNKNOWN, "error" for a check that crashed, '
                "or None if it was not asked."
            )
    return outcomes_of(name, [*spellings], np.array(numbers))


def _say_that_rows_are_weighted(log: str) -> None:
    warnings.warn(
        f'{log} has a column named "{WEIGHT}", so each row counts as that many items. '
        "If it is only data, such as a body weight, rename it.",
        InputWarning,
        stacklevel=caller_level(),
    )


def _probability(value: object, name: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f'The probability of "{name}" is {value!r}. Give a number from 0 to 1.')
    return float(value)
