"""Read Parquet a batch at a time."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from askless.errors import InputError
from askless.files.records.arrow_values import to_rows
from askless.files.records.sources import Record
from askless.files.streams import input_name, is_compressed, open_input

BATCH_ROWS = 1024
_READ_BUFFER_BYTES = 1 << 20


class Batch:
    def __init__(self, arrow: Any) -> None:
        self.arrow = arrow

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return to_rows(self.arrow, exact=True)


class ArrowRow(NamedTuple):
    """A row in Arrow's own form, since a trip through Python's types could change it."""

    batch: Batch
    offset: int

    def fields(self) -> dict[str, Any]:
        return self.batch.rows[self.offset]


class Extender:
    """Gives each row some more columns, which have one value throughout."""

    def __init__(self, schema: Any, more: dict[str, Any]) -> None:
        self._values = [
            pa.scalar(value, pa.int32() if isinstance(value, int) else None)
            for value in more.values()
        ]
        for name, value in zip(more, self._values, strict=True):
            schema = schema.append(pa.field(name, value.type))
        self.schema = schema
        self._extended = lru_cache(maxsize=1)(self._extend_batch)

    def extend(self, record: Record) -> Record:
        record.original = record.original._replace(batch=self._extended(record.original.batch))
        return record

    def _extend_batch(self, batch: Batch) -> Batch:
        more = [pa.repeat(value, len(batch.arrow)) for value in self._values]
        return Batch(pa.record_batch([*batch.arrow.columns, *more], schema=self.schema))


def read_rows(path: Path) -> tuple[Any, Iterator[tuple[dict[str, Any], ArrowRow]]]:
    """A file's schema, and each row both as a mapping and as it is stored."""
    reading = _read(path)
    return next(reading), reading


def _read(path: Path) -> Iterator[Any]:
    """The schema and then the rows, from one generator so that it owns the open file."""
    with open_input(path) as stream, ExitStack() as stack:
        seekable: Any = stream
        if is_compressed(path) or not path.is_file():  # The index is at the end of the file.
            seekable = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, seekable)
        open_file = partial(
            pq.ParquetFile,
            seekable,
            buffer_size=_READ_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        # INT96, the timestamp of Spark and Impala, has both more range and more digits than
        # any unit of Arrow's. Microseconds have the range, and nanoseconds the digits.
        file = open_file(coerce_int96_timestamp_unit="us")
        finer = open_file(metadata=file.metadata)
        schema, finer_schema = file.schema_arrow, finer.schema_arrow
        for name, count in Counter(schema.names).items():
            if count > 1:
                raise InputError(f"{input_name(path)}: {count} columns are named {name!r}.")
        in_nanoseconds = []
        for at, field in enumerate(finer_schema):
            if field != schema.field(at) and _needs_nanoseconds(path, field.name, file, finer):
                in_nanoseconds.append(field.name)
                schema = schema.set(at, field)
        yield schema
        finer_batches = _batches(finer, in_nanoseconds)
        for arrow in _batches(file):
            if in_nanoseconds:
                exact = next(finer_batches)
                columns = [(exact if n in in_nanoseconds else arrow)[n] for n in schema.names]
                arrow = pa.record_batch(columns, schema=schema)
            batch = Batch(arrow)
            for offset, fields in enumerate(to_rows(arrow, exact=False)):
                yield fields, ArrowRow(batch, offset)


def _batches(file: Any, columns: list[str] | None = None) -> Iterator[Any]:
    # Arrow cannot read a nested dictionary across row groups.
    for group in range(file.num_row_groups):
        yield from file.iter_batches(BATCH_ROWS, [group], columns, use_threads=False)


def _needs_nanoseconds(path: Path, name: str, file: Any, finer: Any) -> bool:
    has_digits = has_range = False
    for micro, nano in zip(_int96(file, name), _int96(finer, name), strict=True):
        has_digits |= bool((micro * 1000 != nano).any())  # Both sides overflow alike.
        has_range |= bool((abs(micro) > 2**63 // 1000).any())
    if has_digits and has_range:
        raise InputError(
            f"{input_name(path)}: the column {name!r} has both nanoseconds and years outside "
            "1678 to 2261, which no Arrow type holds. Save it in microseconds, or as text."
        )
    return has_digits


def _int96(file: Any, name: str) -> Iterator[Any]:
    """A column's timestamps at any depth, as arrays of counts."""

    def leaves(array: Any) -> Iterator[Any]:
        if pa.types.is_timestamp(array.type):
            yield array.drop_null().cast(pa.int64()).to_numpy()
        elif pa.types.is_struct(array.type):
            for child in array.flatten():
                yield from leaves(child)
        elif array.type.num_fields:
            yield from leaves(array.values)

    for batch in _batches(file, [name]):
        yield from leaves(batch[name])
