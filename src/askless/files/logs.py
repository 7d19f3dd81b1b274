"""Outcome logs: a column for each check, a row for each item, and perhaps a `weight` column."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from askless.errors import suggest
from askless.files.cells import SPELLINGS, read_outcome
from askless.files.streams import open_output
from askless.files.tables import Table, TextRow, read_table
from askless.stats import sample

WEIGHT = "weight"


def read_log(path: Path, names: Sequence[str]) -> tuple[sample.Table, sample.Floats | None]:
    """The named columns' outcomes, and the rows' weights if there are any."""
    table = read_table(path, [*names, WEIGHT])
    position = {name: at for at, name in enumerate(table.columns)}
    for name in names:
        if name not in position:
            hint = suggest(name, position.keys() - set(names))
            raise table.error(table.header_line, f'there is no column for "{name}". {hint}')
    columns = [position[name] for name in names]
    weight_column = None if WEIGHT in names else position.get(WEIGHT)

    spellings: dict[str, int] = {}
    outcomes, weights, rows = bytearray(), [], 0
    for row in table:
        cells = [row.cells[column] for column in columns]
        if not spellings.keys() >= set(cells):
            spellings.update((row.cells[at], _outcome(table, row, at)) for at in columns)
        outcomes.extend(map(spellings.__getitem__, cells))
        rows += 1
        if weight_column is not None:
            weights.append(table.number(row, weight_column))
            if weights[-1] < 0:
                raise table.error(row.line, "a weight cannot be negative.")
    if not rows or (weights and not any(weights)):
        raise table.error(table.header_line, "there are no items below the header. Add some.")
    matrix = np.frombuffer(outcomes, np.uint8).reshape(rows, len(names))
    return matrix, np.array(weights) if weights else None


def write_log(path: Path, names: Sequence[str], rows: Iterable[Iterable[int]]) -> None:
    with open_output(path) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(map(SPELLINGS.__getitem__, row) for row in rows)


def _outcome(table: Table, row: TextRow, column: int) -> int:
    outcome = read_outcome(row.cells[column])
    if outcome is None:
        raise table.error(
            row.line,
            f"in column {table.columns[column]!r}, {row.cells[column]!r} is not an outcome. "
            "Write 1, 0, unknown or failed, or leave it blank if the check was not asked.",
        )
    return outcome
