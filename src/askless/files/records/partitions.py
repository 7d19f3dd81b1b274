"""Fields that are written in the names of folders, as in `lang=en/`, and not in the files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from askless.errors import require
from askless.files.options import Format
from askless.files.records.sources import Fields, Record, Source
from askless.files.values import exact_json, to_cell

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE_NUMBER = re.compile(r"-?\d{1,9}")


def partitions(folders_of_files: Iterable[Sequence[str]]) -> list[Fields]:
    """Each file's fields. As in `pyarrow.dataset`, one that is always a whole number is an int.

    >>> partitions([["data", "lang=en", "year=2024"], ["data", "lang=pt%2FBR"]])
    [{'lang': 'en', 'year': 2024}, {'lang': 'pt/BR'}]
    """
    found: list[Fields] = []
    for folders in folders_of_files:
        pairs = (map(unquote, each.split("=", 1)) for each in folders if "=" in each[1:])
        found.append({name: None if text == _NULL else text for name, text in pairs})
    for name in set().union(*found):
        present = [fields for fields in found if fields.get(name) is not None]
        if all(_WHOLE_NUMBER.fullmatch(fields[name]) for fields in present):
            for fields in present:
                fields[name] = int(fields[name])
    return found


def with_partition(source: Source, partition: Fields, *, is_written: bool) -> Source:
    """Add the fields that the file itself lacks. Unless `is_written`, only checks see them."""
    more = {name: value for name, value in partition.items() if name not in (source.columns or ())}
    if source.schema is None and source.columns is not None:
        more = {name: to_cell(value) for name, value in more.items()}
    if not (is_written and more):
        return replace(source, records=_extended(source.records, more))
    if source.columns is None:
        return replace(source, records=_extended(map(partial(_splice, more), source.records), more))
    columns = [*source.columns, *more]
    if source.schema is None:
        usual = "\t" if source.format is Format.TSV else ","  # One column shows no separator.
        return replace(
            source,
            records=_extended(map(_as_cells, source.records), more),
            restore=lambda row: source.restore(row) | more,
            separator=source.separator
            and (usual if len(source.columns) == 1 else source.separator),
            columns=columns,
        )
    extender = require("askless.files.records.parquet_reader", "files").Extender(
        source.schema, more
    )
    records = _extended(map(extender.extend, source.records), more)
    return replace(source, records=records, columns=columns, schema=extender.schema)


def _extended(records: Iterable[Record], more: Fields) -> Iterator[Record]:
    for record in records:
        for name, value in more.items():
            record.fields.setdefault(name, value)
        yield record


def _splice(more: Fields, record: Record) -> Record:
    if new := {name: value for name, value in more.items() if name not in record.fields}:
        joint = b"," if record.fields else b""
        record.original = record.original.rstrip()[:-1] + joint + exact_json(new)[1:]
    return record


def _as_cells(record: Record) -> Record:
    """The row's own text is no longer all of it, so it cannot be copied."""
    record.original = record.original._replace(text=None)
    return record
