"""Outcome logs: a column for each check, a row for each item, and perhaps a `weight` column.

Any other column is a field of the items.
"""

import csv
import io
from array import array
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from askless.errors import InputError, suggest
from askless.files.drafts import open_output
from askless.files.features import holds_numbers, is_missing
from askless.files.offline.cells import ADVICE, SPELLINGS, outcomes_of, read_outcome
from askless.files.sheets.spelling import Ambiguous
from askless.files.sheets.tables import TextRow, TextTable, read_table
from askless.files.streams import input_name
from askless.files.values import inert, to_json
from askless.redaction import PRIVATE
from askless.stats import sample

WEIGHT = "weight"

_FIELD = "field:"  # before a field's name, where a check or the weights have the same one


def read_log(path: Path, names: Sequence[str]) -> tuple[sample.Table, sample.Floats | None]:
    """The named columns' outcomes, and the rows' weights if there are any."""
    table = read_table(path, [*names, WEIGHT])
    table.may_have_total = WEIGHT in table.columns
    position = {name: at for at, name in enumerate(table.columns)}
    for name in names:
        if name not in position:
            hint = suggest(name, position.keys() - set(names))
            raise table.error(table.header_line, f'there is no column for "{name}". {hint}')
    columns = [position[name] for name in names]
    weight_column = None if WEIGHT in names else position.get(WEIGHT)

    spellings: dict[
        str, int
    ] = {}  # Each is numbered, until its whole column can say what it means.
    cells_by_number, weights, rows = array("H"), [], 0
    for row in table:
        cells = [row.cells[column] for column in columns]
        if not spellings.keys() >= set(cells):
            for at in columns:
                _check_outcome(table, row, at)
                spellings.setdefault(row.cells[at], len(spellings))
        cells_by_number.extend(map(spellings.__getitem__, cells))
        rows += 1
        if weight_column is not None:
            weights.append(table.number(row, weight_column))
            if weights[-1] < 0:
                raise table.error(row.line, "a weight cannot be negative.")
    if not rows or (weights and not any(weights)):
        raise table.error(table.header_line, "there are no items below the header. Add some.")
    numbers = np.frombuffer(cells_by_number, np.uint16).reshape(rows, len(names))
    try:
        matrix = [outcomes_of(name, [*spellings], numbers[:, at]) for at, name in enumerate(names)]
    except InputError as error:
        raise InputError(f"{input_name(path)}: {error}") from None
    outcomes = np.stack(matrix, axis=1) if names else numbers.astype(np.uint8)
    return outcomes, np.array(weights) if weights else None


def read_fields(path: Path, names: Sequence[str], fields: Sequence[str]) -> dict[str, list[object]]:
    """The values of some fields, from a log whose checks have these `names`."""
    headings = {field: _heading(field, names) for field in fields}
    table = read_table(path, [*names, WEIGHT, *headings.values()])
    present = [name.removeprefix(_FIELD) for name in table.columns if name not in (*names, WEIGHT)]
    for field, heading in headings.items():
        if heading not in table.columns:
            fix = (
                suggest(field, present) if present else "Record it with: askless record --features"
            )
            if field in names:
                fix = "That column holds a check's outcomes, which would give the answers away."
            raise table.error(table.header_line, f'there is no field "{field}". {fix}')
    rows = list(table)
    return {
        field: _values(table, rows, table.columns.index(heading))
        for field, heading in headings.items()
    }


def write_log(
    path: Path,
    names: Sequence[str],
    rows: Iterable[Iterable[int]],
    fields: Mapping[str, Sequence[object]] | None = None,
) -> None:
    columns = {_heading(field, names): _cells(values) for field, values in (fields or {}).items()}
    with (
        open_output(path, PRIVATE) as stream,
        io.TextIOWrapper(stream, "utf-8", newline="") as text,
    ):
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*names, *columns])
        for row, *cells in zip(rows, *columns.values(), strict=True):
            writer.writerow([*map(SPELLINGS.__getitem__, row), *cells])


def _heading(field: str, names: Sequence[str]) -> str:
    taken = field.casefold() in map(str.casefold, [*names, WEIGHT])
    return _FIELD + field if taken or inert(field) != field else field


def _values(table: TextTable, rows: Sequence[TextRow], column: int) -> list[object]:
    """A column as JSON, or else as numbers that people typed, or else as text."""
    cells = [row.cells[column] for row in rows]
    is_ambiguous = any(isinstance(cell, Ambiguous) for cell in cells)
    if not is_ambiguous and (values := _from_json(cells)) is not None:
        return values
    if holds_numbers(cells):
        return [
            None if is_missing(row.cells[column]) else table.number(row, column) for row in rows
        ]
    return [cell if cell.strip() else None for cell in cells]


def _cells(values: Sequence[object]) -> list[str]:
    """A column as plain text if it would be read back the same, and otherwise as JSON."""
    present = [value for value in values if value is not None]
    texts = [value for value in present if isinstance(value, str) and value.strip()]
    is_plain = (
        len(texts) == len(present)
        and all(text.replace("\n", "").isprintable() and inert(text) == text for text in texts)
        and _from_json(texts) is None
        and not holds_numbers(texts)
    )
    spell = str if is_plain else to_json
    return ["" if value is None else spell(value) for value in values]


def _from_json(cells: Iterable[str]) -> list[object] | None:
    try:
        return [msgspec.json.decode(cell) if cell.strip() else None for cell in cells]
    except (msgspec.DecodeError, RecursionError):
        return None


def _check_outcome(table: TextTable, row: TextRow, column: int) -> None:
    if read_outcome(row.cells[column]) is None:
        raise table.error(
            row.line,
            f"in column {table.columns[column]!r}, {row.cells[column]!r} is not an outcome. "
            + ADVICE,
        )
