"""What a user can say about an input, where the file itself does not."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from askless.errors import InputError


class Format(enum.StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"
    XLSX = "xlsx"
    TEXT = "text"
    """A folder of documents."""


class Quotes(enum.StrEnum):
    CSV = "csv"
    """Double quotes may enclose a cell."""
    NONE = "none"
    """A double quote is text like any other."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read an input. What is None is judged from the file."""

    format: Format | None = None
    encoding: str | None = None
    quoting: Quotes | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f'There is no encoding "{self.encoding}". Give one such as utf-8 or cp1252.'
            ) from None


DEFAULTS = ReadOptions()
TABLE_OPTIONS = ContextVar("TABLE_OPTIONS", default=DEFAULTS)
"""For cost tables, logs and labelled tables, which the library opens by itself."""


@contextmanager
def reading_tables(
    encoding: str | None, quoting: Quotes | None, sheet: str | None
) -> Iterator[None]:
    token = TABLE_OPTIONS.set(ReadOptions(None, encoding, quoting, sheet))
    try:
        yield
    finally:
        TABLE_OPTIONS.reset(token)
