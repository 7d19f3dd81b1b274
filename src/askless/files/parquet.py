"""Read and write Parquet a batch at a time."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from askless.errors import InputError, require
from askless.files.streams import input_name, is_compressed, open_input

_BATCH_ROWS = 1024
_ROW_GROUP_BYTES = 32 << 20
_READ_BUFFER_BYTES = 1 << 20


class ArrowRow(NamedTuple):
    """A row in Arrow's own form, since a trip through Python's types could change it."""

    batch: Any
    offset: int

    def fields(self) -> dict[str, Any]:
        return dict(self.batch.slice(self.offset, 1).to_pylist()[0])


def read_rows(path: Path) -> tuple[Any, Iterator[tuple[dict[str, Any], ArrowRow]]]:
    """A file's schema, and each row both as a mapping and as it is stored."""
    reading = _read(path)
    schema = next(reading)
    for name, count in Counter(schema.names).items():
        if count > 1:
            raise InputError(f"{input_name(path)}: {count} columns are named {name!r}.")
    return schema, reading


@contextmanager
def copy_rows(
    stream: BinaryIO, schema: Any, added: list[str]
) -> Iterator[Callable[[ArrowRow, list[str]], None]]:
    """Write rows of another Parquet file under its schema, with `added` columns of text."""
    pa = require("pyarrow", "files")
    for name in added:
        schema = schema.append(pa.field(name, pa.string()))
    held: list[
        tuple[ArrowRow, list[str]]
    ] = []  # All from one batch, so that no other is kept alive.

    def flush() -> None:
        kept = pa.concat_batches([row.batch.slice(row.offset, 1) for row, _ in held])
        texts = zip(*(cells for _, cells in held), strict=True)
        columns = [*kept.columns, *(pa.array(column, pa.string()) for column in texts)]
        write_batch(pa.record_batch(columns, schema=schema))
        held.clear()

    def write(row: ArrowRow, cells: list[str]) -> None:
        if held and held[0][0].batch is not row.batch:
            flush()
        held.append((row, cells))

    with _row_groups(stream, schema) as write_batch:
        yield write
        if held:
            flush()


@contextmanager
def convert_rows(
    stream: BinaryIO, name: str, text_columns: list[str]
) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Write mappings. They wait in a temporary file, as the last one can still change a type."""
    pa = require("pyarrow", "files")
    with tempfile.TemporaryFile("w+", encoding="utf-8") as waiting:

        def batches() -> Iterator[list[dict[str, Any]]]:
            waiting.seek(0)
            while batch := list(map(json.loads, islice(waiting, _BATCH_ROWS))):
                yield batch

        yield lambda fields: print(json.dumps(fields), file=waiting)
        try:
            schema = pa.schema([(column, pa.string()) for column in text_columns])
            for batch in batches():
                found = pa.schema(list(pa.infer_type(batch)))
                schema = pa.unify_schemas([schema, found], promote_options="permissive")
            with _row_groups(stream, schema) as write_batch:
                for batch in batches():
                    write_batch(pa.RecordBatch.from_pylist(batch, schema=schema))
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(
                f"{name}: the records do not fit one Parquet schema ({error}). Write .jsonl."
            ) from error


def _read(path: Path) -> Iterator[Any]:
    """The schema and then the rows, from one generator so that it owns the open file."""
    pq = require("pyarrow.parquet", "files")
    with open_input(path) as stream, ExitStack() as stack:
        seekable: Any = stream
        if is_compressed(path) or not path.is_file():  # The index is at the end of the file.
            seekable = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, seekable)
        file = pq.ParquetFile(seekable, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False)
        yield file.schema_arrow
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            for offset, fields in enumerate(batch.to_pylist()):
                yield fields, ArrowRow(batch, offset)


@contextmanager
def _row_groups(stream: BinaryIO, schema: Any) -> Iterator[Callable[[Any], None]]:
    """Gather small batches into row groups of a useful size."""
    pa, pq = require("pyarrow", "files"), require("pyarrow.parquet", "files")
    batches: list[Any] = []
    size = 0

    def write(batch: Any) -> None:
        nonlocal size
        batches.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES or len(batches) >= _BATCH_ROWS:
            writer.write_table(pa.Table.from_batches(batches))
            batches.clear()
            size = 0

    with pq.ParquetWriter(stream, schema) as writer:
        yield write
        if batches:
            writer.write_table(pa.Table.from_batches(batches))
