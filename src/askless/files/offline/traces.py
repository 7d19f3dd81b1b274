"""Trace folders: `rule.txt`, `costs.csv` and `outcomes.csv.gz`."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from askless.errors import InputError, suggest
from askless.files.atomic import atomic_path
from askless.files.offline.cells import SPELLINGS
from askless.files.offline.costs import COLUMNS, CostRow, read_costs
from askless.files.offline.logs import read_fields, read_log, write_log
from askless.files.streams import line_error, read_lines
from askless.logic.expression import MAX_DEPTH, Atom, quote
from askless.logic.formula import Formula
from askless.logic.outcomes import members, truth
from askless.logic.parsing import parse_with
from askless.planning.costs import Costs, PricedRule
from askless.planning.inputs.trace import Trace

RULE, COSTS, OUTCOMES = "rule.txt", "costs.csv", "outcomes.csv.gz"


def read_trace(folder: Path, fields: Sequence[str] = ()) -> Trace:
    """A trace, with those of its items' fields that are named."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a trace folder. Make one with: askless record")
    logs = [path for path in (folder / OUTCOMES, folder / "outcomes.csv") if path.exists()]
    if len(logs) > 1:
        raise InputError(f"{folder} has both outcomes.csv and {OUTCOMES}. Remove one.")
    rule = read_rule(folder / RULE, folder / COSTS)
    log, names = logs[0] if logs else folder / OUTCOMES, rule.formula.names
    table, weights = read_log(log, names)
    return Trace(rule, table, weights, read_fields(log, names, fields) if fields else {})


def read_rule(rule: Path, costs: Path) -> PricedRule:
    """A rule's text, joined to the cost table that describes its checks."""
    return price_rule("".join(read_lines(rule)), str(rule), read_costs(costs), costs)


def price_rule(text: str, source: str, rows: dict[str, CostRow], costs: Path) -> PricedRule:
    """Parse text that came from `source`, with the `rows` of the table at `costs`."""
    guarding: list[str] = []

    @cache
    def atom(name: str) -> Atom:
        if name not in rows:
            raise InputError(f'{costs} has no row for "{name}". {suggest(name, rows)}')
        row = rows[name]
        if name in guarding or len(guarding) > MAX_DEPTH // 4:
            raise _GuardError(
                row.line, f'the guard of "{name}" depends on itself or nests too deep.'
            )
        guarding.append(name)
        try:
            when = parse_with(row.when, atom) if row.when else None
            return Atom(name, when, row.otherwise if row.when else None, row.always, row.exact)
        except InputError as error:
            raise _GuardError(row.line, f'in "when", {error}') from None
        finally:
            guarding.pop()

    try:
        formula = Formula(parse_with(text, atom))
    except _GuardError as error:
        raise line_error(costs, *error.args) from None
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    return price_formula(formula, rows, costs)


def price_formula(formula: Formula, rows: dict[str, CostRow], costs: Path) -> PricedRule:
    """Number the resources that a formula's checks need, and look up every price."""
    index = dict(formula.index)
    needs = []
    for check in formula.names:
        if check not in rows:
            raise InputError(f'{costs} has no row for "{check}". {suggest(check, rows)}')
        mask, waiting = 0, list(rows[check].needs)
        while waiting:
            if (name := waiting.pop()) in formula.index:
                message = f'"{check}" needs "{name}", which is a check. Put it in "when" instead.'
                raise line_error(costs, rows[check].line, message)
            if not mask >> index.setdefault(name, len(index)) & 1:
                mask |= 1 << index[name]
                waiting += rows[name].needs
        needs.append(mask)
    return PricedRule(formula, list(index), Costs([rows[name].cost for name in index], needs))


def prepare_folder(folder: Path) -> None:
    """Make a folder for a trace. Recording is expensive, so it pays to try this first."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a trace is a folder. Choose another name.")
    held = [name for name in (RULE, COSTS, "outcomes.csv") if (folder / name).exists()]
    if held and not (folder / OUTCOMES).exists():
        raise InputError(f"{folder} holds a {held[0]} that is not from a recording. Name another.")
    folder.mkdir(parents=True, exist_ok=True)


def write_trace(folder: Path, trace: Trace) -> None:
    rule = trace.rule
    rows = [
        {"check": name, "cost": repr(cost)}
        for name, cost in zip(rule.names, rule.costs.prices, strict=True)
    ]
    for row, atom, needs in zip(rows, rule.formula.checks, rule.costs.needs, strict=False):
        row["needs"] = " ".join(quote(rule.names[resource]) for resource in members(needs))
        row["when"] = "" if atom.when is None else str(atom.when)
        row["otherwise"] = "" if atom.otherwise is None else SPELLINGS[truth(atom.otherwise)]
        row["always"], row["exact"] = "1" * atom.always, "1" * atom.exact
    columns = [column for column in COLUMNS if any(row.get(column) for row in rows)]

    prepare_folder(folder)
    with atomic_path(folder / RULE) as text, atomic_path(folder / COSTS) as costs:
        text.write_text(f"{rule.formula.expression}\n", "utf-8")
        with costs.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        outcomes = (row.tobytes() for row in trace.table)
        write_log(folder / OUTCOMES, rule.formula.names, outcomes, trace.fields)


class _GuardError(Exception):
    """Carries a cost table's line out through the parser, which would blame the rule's text."""
