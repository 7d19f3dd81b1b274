"""Tables of labelled rows, to learn a rule from."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError, suggest
from askless.files.categories import warn_of_spellings
from askless.files.features import category_of, holds_numbers, is_missing
from askless.files.options import TABLE_OPTIONS, Format
from askless.files.records.readers import format_of, read_items
from askless.files.sheets.tables import read_table
from askless.files.streams import input_name


class Labelled(NamedTuple):
    columns: dict[str, list[object]]
    labels: list[str]


def read_labelled(
    path: Path, label: str, priced: Collection[str] = (), categorical: Collection[str] = ()
) -> Labelled:
    """The labels, and the other columns. If any are `priced`, only those are interpreted."""
    if format_of(path) in (Format.JSONL, Format.JSON, Format.PARQUET):
        items = list(read_items(path, TABLE_OPTIONS.get()))
        names = dict.fromkeys(name for item in items for name in item)
        columns: dict[str, list[object]] = {
            name: [item.get(name) for item in items] for name in names
        }
        places = [f"record {number}" for number in range(1, len(items) + 1)]
    else:
        table = read_table(path, [label, *priced, *categorical])
        rows = list(table)
        columns, places = {}, [f"line {row.line}" for row in rows]
        for at, name in enumerate(table.columns):
            columns[name] = [row.cells[at] for row in rows]
            wanted = (name in priced or not priced) and name not in (label, *categorical)
            if wanted and holds_numbers(columns[name]):
                columns[name] = [
                    None if is_missing(row.cells[at]) else table.number(row, at) for row in rows
                ]
    columns.pop("", None)  # The row numbers that dataframes write.

    if label not in columns:
        raise InputError(f'{input_name(path)} has no column "{label}". {suggest(label, columns)}')
    if not places or len(columns) < 2:
        raise InputError(f"{input_name(path)} needs rows, and a column besides the label.")
    labels = [category_of(cell) or "" for cell in columns.pop(label)]
    if "" in labels:
        raise InputError(
            f"{input_name(path)}, {places[labels.index('')]}: the label is missing. "
            "Fill it in, or remove the row."
        )
    warn_of_spellings(label, dict.fromkeys(labels))
    return Labelled(columns, labels)
