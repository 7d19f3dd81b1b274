"""Write records again as they came, with any fields that askless adds after their own."""

import csv
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from askless.errors import InputError
from askless.files import parquet
from askless.files.records import Format, Record, Source, format_of
from askless.files.values import to_cell, to_json

Write = Callable[[Record, Sequence[object]], None]
"""Takes a record, and a value for each added field."""


def output_format(path: Path, source: Source) -> Format:
    """The format that the suffix names, or else the nearest to the input's."""
    if format_of(path) is Format.XLSX:
        raise InputError(f"{path}: askless reads xlsx but does not write it. Write .csv.")
    nearest = Format.CSV if source.format is Format.XLSX else source.format
    return format_of(path) or nearest or Format.JSONL


def write_records(
    stream: BinaryIO, format: Format, source: Source, added: Sequence[str] = ()
) -> AbstractContextManager[Write]:
    """A writer of `source`'s records. An `added` name that a record has already gets a number."""
    if format is Format.JSONL:
        return nullcontext(_JsonLines(stream, source, added))
    if format is Format.PARQUET:
        return _parquet(stream, source, added)
    return nullcontext(_Delimited(stream, format, source, added))


class _JsonLines:
    def __init__(self, stream: BinaryIO, source: Source, added: Sequence[str]) -> None:
        self._stream = stream
        self._source = source
        self._added = added

    def __call__(self, record: Record, values: Sequence[object]) -> None:
        if self._source.format is Format.JSONL:
            line = record.original
        else:
            line = to_json(self._source.restore(record.original))
        if self._added:
            # Splicing leaves the record's own spacing, escapes and digits alone.
            own = self._source.restore(record.original)
            added = to_json(dict(zip(_free_names(self._added, own), values, strict=True)))
            line = f"{line.rstrip()[:-1]}{',' if own else ''}{added[1:]}"
        self._stream.write((line if line.endswith("\n") else f"{line}\n").encode())


class _Delimited:
    def __init__(
        self, stream: BinaryIO, format: Format, source: Source, added: Sequence[str]
    ) -> None:
        self._stream = stream
        self._source = source
        self._added = added
        self._columns: dict[str, None] | None = None
        separator = "\t" if format is Format.TSV else ","
        if format is source.format and source.separator and len(source.columns or ()) > 1:
            separator = source.separator
        self._rows = csv.writer(self, delimiter=separator)
        if source.columns is not None:
            self._write_header(source.columns)

    def __call__(self, record: Record, values: Sequence[object]) -> None:
        fields = self._source.restore(record.original)
        columns = self._write_header(list(fields)) if self._columns is None else self._columns
        if new := fields.keys() - columns.keys():
            raise InputError(
                f"{self._source.name}, {record.position}: the field {min(new)!r} has no column, "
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
def _parquet(stream: BinaryIO, source: Source, added: Sequence[str]) -> Iterator[Write]:
    if source.format is Format.PARQUET:
        names = _free_names(added, source.schema.names)
        with parquet.copy_rows(stream, source.schema, names) as copy:
            yield lambda record, values: copy(record.original, list(map(to_cell, values)))
        return

    def write(record: Record, values: Sequence[object]) -> None:
        own = source.restore(record.original)
        convert(own | dict(zip(_free_names(added, own), map(to_cell, values), strict=True)))

    with parquet.convert_rows(stream, source.name, source.columns or []) as convert:
        yield write


def _free_names(names: Sequence[str], taken: Container[str]) -> list[str]:
    """The names, numbered where they are taken.

    >>> _free_names(["a", "b"], taken={"a", "a_2"})
    ['a_3', 'b']
    """

    def free(name: str) -> str:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        return next(choice for choice in choices if choice not in taken)

    return list(map(free, names))
