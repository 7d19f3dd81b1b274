"""Write Parquet a batch at a time."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from askless.errors import warn
from askless.files.records.parquet_reader import BATCH_ROWS, ArrowRow
from askless.files.records.shapes import Shape, holds_json, join_schemas
from askless.files.records.sources import Fields, Source
from askless.files.values import escaped, exact_json, free_names

_ROW_GROUP_BYTES = 32 << 20

Row = ArrowRow | Fields
Append = Callable[[Row, list[str]], None]
"""Takes a row, and the text of each added column."""


def schema_for(sources: Iterable[Source], *, scan: bool) -> tuple[Any, bool]:
    """The schema for all the `sources`, and whether it is final.

    If not, the records that are written will tell: a rule may well drop the odd ones.
    """
    schemas: dict[str, Any] = {}
    shape, has_stored, is_known, first_other = Shape(), False, True, None
    for source in sources:
        if source.schema is not None:
            has_stored = True
            if not any(_are_alike(source.schema, each) for each in schemas.values() if each):
                schemas[source.name] = source.schema
            continue
        schemas.setdefault(first_other := first_other or source.name, None)
        if source.columns is not None:
            shape.add(dict.fromkeys(source.columns, ""))
        elif scan:
            for record in source.records:
                shape.add(record.fields)
        else:
            is_known = False
    if first_other:
        schemas[first_other] = shape.schema()
    schema = join_schemas(schemas)
    if has_stored and len(schemas) > 1:
        _warn_of_json(schema)
    return schema, has_stored or (is_known and not any(map(holds_json, schema)))


@contextmanager
def write_rows(stream: BinaryIO, schema: Any, added: Sequence[str]) -> Iterator[Append]:
    """Write rows under a final schema, with `added` columns of text."""
    whole = schema
    for name in free_names(added, schema.names):
        whole = whole.append(pa.field(name, pa.string()))
    rows: list[Any] = []  # All from one batch, so that no other is kept alive.
    texts: list[list[str]] = []

    def flush() -> None:
        convert = _stored_columns if isinstance(rows[0], ArrowRow) else _parsed_columns
        more = [pa.array(map(escaped, each), pa.string()) for each in zip(*texts, strict=True)]
        write_batch(pa.record_batch([*convert(rows, schema), *more], schema=whole))
        rows.clear()
        texts.clear()

    def append(row: Row, cells: list[str]) -> None:
        if rows and (len(rows) == BATCH_ROWS or _batch_of(row) is not _batch_of(rows[0])):
            flush()
        rows.append(row)
        texts.append(cells)

    with _row_groups(stream, whole) as write_batch:
        yield append
        if rows:
            flush()


@contextmanager
def write_rows_later(stream: BinaryIO, schema: Any, added: Sequence[str]) -> Iterator[Append]:
    """Mappings wait in a temporary file, as the last one can still change a type."""
    shape = Shape()
    with tempfile.TemporaryFile() as waiting:

        def wait(row: Row, cells: list[str]) -> None:
            shape.add(row)
            waiting.write(exact_json([row, cells]) + b"\n")

        yield wait
        fields = {field.name: field for field in schema}
        for field in shape.schema():
            if field.name not in fields or holds_json(fields[field.name]):
                fields[field.name] = field
        _warn_of_json(fields.values())
        waiting.seek(0)
        with write_rows(stream, pa.schema(fields.values()), added) as append:
            for line in waiting:
                append(*json.loads(line))


def _are_alike(one: Any, other: Any) -> bool:
    return bool(one == other) and [*map(holds_json, one)] == [*map(holds_json, other)]


def _warn_of_json(fields: Iterable[Any]) -> None:
    if names := [repr(field.name) for field in fields if holds_json(field)]:
        warn(f"No Parquet type holds the values of {', '.join(names)}, so they are JSON text.")


def _batch_of(row: Row) -> object:
    return row.batch if isinstance(row, ArrowRow) else None


def _stored_columns(rows: list[ArrowRow], schema: Any) -> Iterator[Any]:
    batch = rows[0].batch.arrow
    if [row.offset for row in rows] != [*range(len(batch))]:  # `take` does not know every type.
        batch = pa.concat_batches([batch.slice(row.offset, 1) for row in rows])
    own = {field.name: field for field in batch.schema}
    for field in schema:
        if field.name not in own:
            yield pa.nulls(len(rows), field.type)
        elif holds_json(field) and not holds_json(own[field.name]):
            yield _array([row.fields()[field.name] for row in rows], field)
        else:
            column = batch[field.name]
            yield column if column.type == field.type else column.cast(field.type)


def _parsed_columns(rows: list[Fields], schema: Any) -> Iterator[Any]:
    if any(escaped(name) != name for name in set().union(*rows)):
        rows = [{escaped(name): value for name, value in row.items()} for row in rows]
    for name, field in zip(schema.names, schema, strict=True):
        yield _array([row.get(name) for row in rows], field)


def _array(values: list[Any], field: Any) -> Any:
    if holds_json(field):
        values = [None if value is None else exact_json(value) for value in values]
    return pa.array(values, field.type)


@contextmanager
def _row_groups(stream: BinaryIO, schema: Any) -> Iterator[Callable[[Any], None]]:
    """Gather small batches into row groups of a useful size."""
    batches: list[Any] = []
    size = 0

    def write(batch: Any) -> None:
        nonlocal size
        batches.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES or len(batches) >= BATCH_ROWS:
            writer.write_table(pa.Table.from_batches(batches))
            batches.clear()
            size = 0

    with pq.ParquetWriter(stream, schema, write_page_checksum=True) as writer:
        yield write
        if batches:
            writer.write_table(pa.Table.from_batches(batches))
