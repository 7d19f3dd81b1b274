"""Cost tables: `check,cost[,needs][,when][,otherwise][,always][,exact][,probability]`."""

import re
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError, suggest
from askless.files.offline.cells import read_outcome
from askless.files.sheets.tables import TextRow, TextTable, read_table
from askless.files.streams import line_error
from askless.logic.expression import quote
from askless.logic.outcomes import FALSE, MAYBE, TRUE, UNASKED, UNKNOWN, Unknown
from askless.logic.parsing import split_names

COLUMNS = ("check", "cost", "needs", "when", "otherwise", "always", "exact", "probability")

_OTHERWISE: dict[int, bool | Unknown | None] = {
    FALSE: False,
    MAYBE: UNKNOWN,
    TRUE: True,
    UNASKED: None,
}


class CostRow(NamedTuple):
    """A check or a resource, as the table describes it."""

    line: int
    cost: float
    needs: tuple[str, ...] = ()
    when: str = ""
    otherwise: bool | Unknown | None = None
    always: bool = False
    exact: bool = False
    probability: float | None = None


def read_costs(path: Path) -> dict[str, CostRow]:
    """Each row by name. Every resource that is needed has a row, and none needs itself."""
    table = read_table(path, COLUMNS)
    table.may_have_total = False
    for required in COLUMNS[:2]:
        if required not in table.columns:
            raise table.error(
                table.header_line, f'there is no column "{required}". Start with: check,cost'
            )
    rows: dict[str, CostRow] = {}
    text_rows = list(table)
    names = {row.cells[table.columns.index("check")].strip() for row in text_rows}
    for row in text_rows:
        name = row.cells[table.columns.index("check")].strip()
        if not name:
            raise table.error(row.line, 'this row has no name in the column "check". Add one.')
        if name in rows:
            raise table.error(row.line, f'"{name}" is on line {rows[name].line} too. Keep one.')
        rows[name] = _read_row(table, row, names)
    _check_needs(path, rows)
    return rows


def _read_row(table: TextTable, row: TextRow, names: Collection[str]) -> CostRow:
    text = dict.fromkeys(COLUMNS, "") | dict(zip(table.columns, row.cells, strict=True))

    def number(column: str, most: float, wanted: str) -> float:
        value = table.number(row, table.columns.index(column))
        if not 0 <= value <= most:
            raise table.error(row.line, f"the {column} is {value:g}, but must be {wanted}.")
        return value

    def flag(column: str, *allowed: int) -> int:
        if (outcome := read_outcome(text[column])) is None or outcome not in allowed:
            raise table.error(row.line, f'"{column}" is {text[column]!r}. Write true or false.')
        return outcome

    try:
        needs = tuple(_needs(text["needs"], names))
    except InputError as error:
        raise table.error(row.line, f'in "needs", {error}') from None
    return CostRow(
        line=row.line,
        cost=number("cost", float("inf"), "0 or more"),
        needs=needs,
        when=quote(when) if (when := text["when"].strip()) in names else when,
        otherwise=_OTHERWISE[flag("otherwise", *_OTHERWISE)],
        always=flag("always", TRUE, FALSE, UNASKED) == TRUE,
        exact=flag("exact", TRUE, FALSE, UNASKED) == TRUE,
        probability=number("probability", 1, "0 to 1") if text["probability"].strip() else None,
    )


def _needs(cell: str, names: Collection[str]) -> list[str]:
    """Names as in rule text, except that those of the table's own rows need no quotes.

    >>> _needs("Credit bureau; ID scan", {"Credit bureau", "ID scan"}), _needs("a b", {"a", "b"})
    (['Credit bureau', 'ID scan'], ['a', 'b'])
    """
    if (cell := cell.strip()) in names:
        return [cell]
    if any(mark in cell for mark in "\"'`") or not cell:
        return split_names(cell)
    needs = []
    for part in filter(None, map(str.strip, re.split("[,;]", cell))):
        words = part.split()
        while words:
            lengths = range(len(words), 0, -1)
            length = next((n for n in lengths if " ".join(words[:n]) in names), len(words))
            needs.append(" ".join(words[:length]))
            del words[:length]
    return needs


def _check_needs(path: Path, rows: dict[str, CostRow]) -> None:
    for row in rows.values():
        for name in row.needs:
            if name not in rows:
                message = f'the resource "{name}" has no row of its own. {suggest(name, rows)}'
                raise line_error(path, row.line, message)
    try:
        TopologicalSorter({name: row.needs for name, row in rows.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        message = f'"needs" goes in a circle: {", ".join(cycle)}. Remove one of the links.'
        raise line_error(path, rows[cycle[0]].line, message) from None
