"""Write records again as they came, with any fields that askless adds after their own."""

import csv
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO

from askless.errors import InputError
from askless.files import parquet
from askless.files.records import Format, Record, Source, format_of
from askless.files.values import to_cell, to_json

_NEWLINE = ord("\n")

Write = Callable[[Record, Sequence[object]], None]
"""Takes a record, and a value for each added field."""


def output_format(path: Path, source: Source) -> Format:
    """The format that the suffix names, or else the nearest to the input's."""
    if format_of(path) is Format.XLSX:
        raise InputError(f"{path}: askless reads xlsx but does not write it. Write .csv.")
    nearest = Format.CSV if source.format is Format.XLSX else source.format
    return format_of(path) or nearest or Format.JSONL


@dataclass(frozen=True)
class Layout:
    """What an output's format needs to know before its first record."""

    format: Format
    columns: list[str] | None = None
    """None if only the records will tell."""
    separator: str = ","
    schema: Any = None
    text_columns: Sequence[str] = ()


def layout_for(format: Format, sources: Iterable[Source], *, scan: bool) -> Layout:
    """The layout that holds the records of all the `sources`. Only `scan` lets it read them."""
    if format is Format.JSONL:
        return Layout(format)
    columns: dict[str, None] = {}
    separators, schemas, texts = set(), [], {}
    for source in sources:
        if source.columns is not None:
            columns |= dict.fromkeys(source.columns)
            texts |= dict.fromkeys(source.columns if source.schema is None else ())
        elif scan:
            columns |= dict.fromkeys(name for each in source.records for name in each.fields)
        if format is source.format and source.separator and len(source.columns or ()) > 1:
            separators.add(source.separator)
        if source.schema not in schemas:
            schemas.append(source.schema)
    usual = "\t" if format is Format.TSV else ","
    separator = separators.pop() if len(separators) == 1 else usual
    schema = schemas[0] if len(schemas) == 1 else None
    return Layout(format, [*columns] or None, separator, schema, [*texts])


def write_records(
    stream: BinaryIO, layout: Layout, added: Sequence[str] = ()
) -> AbstractContextManager[Callable[[Source], Write]]:
    """Gives a writer for each source in turn. An `added` name that is taken gets a number."""
    if layout.format is Format.JSONL:
        return nullcontext(partial(_json_lines, stream, added))
    if layout.format is Format.PARQUET:
        return _parquet(stream, layout, added)
    table = _Delimited(stream, layout, added)
    return nullcontext(lambda source: partial(table.append, source))


def _json_lines(stream: BinaryIO, added: Sequence[str], source: Source) -> Write:
    write = stream.write

    def copy(record: Record, values: Sequence[object]) -> None:
        line = record.original
        write(line if line[-1] == _NEWLINE else line + b"\n")

    def extend(record: Record, values: Sequence[object]) -> None:
        own = source.restore(record.original)
        line = record.original if source.format is Format.JSONL else to_json(own).encode()
        if added:
            # Splicing leaves the record's own spacing, escapes and digits alone.
            more = to_json(dict(zip(_free_names(added, own), values, strict=True)))
            line = line.rstrip()[:-1] + f"{',' if own else ''}{more[1:]}".encode()
        write(line + b"\n")

    return copy if source.format is Format.JSONL and not added else extend


class _Delimited:
    def __init__(self, stream: BinaryIO, layout: Layout, added: Sequence[str]) -> None:
        self._stream = stream
        self._added = added
        self._columns: dict[str, None] | None = None
        self._rows = csv.writer(self, delimiter=layout.separator)
        if layout.columns is not None:
            self._write_header(layout.columns)

    def append(self, source: Source, record: Record, values: Sequence[object]) -> None:
        fields = source.restore(record.original)
        columns = self._write_header(list(fields)) if self._columns is None else self._columns
        if new := fields.keys() - columns.keys():
            raise InputError(
                f"{source.name}, {record.position}: the field {min(new)!r} has no column, "
                "because the first record written lacks it. Write .jsonl or .parquet."
            )
        self._rows.writerow(map(to_cell, [*map(fields.get, columns), *values]))

    def write(self, row: str) -> None:
        """Takes rows from `csv`, which must think they end in CRLF to quote a lone CR in a cell."""
        self._stream.write(f"{row[:-2]}\n".encode())

    def _write_header(self, columns: list[str]) -> dict[str, None]:
        self._rows.writerow([*columns, *_free_names(self._added, columns)])
        self._columns = dict.fromkeys(columns)
        return self._columns


@contextmanager
def _parquet(
    stream: BinaryIO, layout: Layout, added: Sequence[str]
) -> Iterator[Callable[[Source], Write]]:
    if layout.schema is not None:
        names = _free_names(added, layout.schema.names)
        with parquet.copy_rows(stream, layout.schema, names) as copy:
            yield lambda _: lambda record, values: copy(record.original, [*map(to_cell, values)])
        return

    def write(source: Source, record: Record, values: Sequence[object]) -> None:
        own = source.restore(record.original)
        convert(own | dict(zip(_free_names(added, own), map(to_cell, values), strict=True)))

    with parquet.convert_rows(stream, "The output", [*layout.text_columns]) as convert:
        yield lambda source: partial(write, source)


def _free_names(names: Sequence[str], taken: Container[str]) -> list[str]:
    """The names, numbered where they are taken.

    >>> _free_names(["a", "b"], taken={"a", "a_2"})
    ['a_3', 'b']
    """

    def free(name: str) -> str:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(choice for choice in choices if choice not in taken)

    return list(map(free, names))
