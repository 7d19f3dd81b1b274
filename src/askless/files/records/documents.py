"""A folder of documents, in which each file is one record."""

from collections.abc import Iterator
from pathlib import Path

from askless.errors import InputError
from askless.files.records.sources import Record, Source, Unread
from askless.files.streams import (
    LONGEST_RECORD,
    encoding_error,
    encoding_of,
    line_of,
    open_input,
    too_long,
)
from askless.files.values import escaped


def document_source(folder: Path, encoding: str | None) -> Source:
    return Source(str(folder), None, _records(folder, encoding), dict, ["path", "text"])


def visible_files(folder: Path) -> Iterator[Path]:
    """Unlike a glob, this holds one folder at a time, and fails at one that it cannot read."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "~$")):  # The second is an open workbook's lock.
            yield from visible_files(path) if path.is_dir() else [path]


def _records(folder: Path, encoding: str | None) -> Iterator[Record]:
    for path in visible_files(folder):
        with open_input(path) as stream:
            content = stream.read(LONGEST_RECORD)
        try:
            text, unread = _text_of(path, content, encoding), None
        except InputError as error:
            text, unread = "", Unread(error, "")
        fields = {"path": escaped(path.relative_to(folder).as_posix()), "text": text}
        yield Record("file", fields["path"], dict(fields), fields, unread)


def _text_of(path: Path, content: bytes, given: str | None) -> str:
    if len(content) == LONGEST_RECORD:
        raise too_long(path, 1)
    encoding = encoding_of(path, content, given or "utf-8")
    if "\0" in content.decode(encoding, "replace"):
        raise InputError(f"{path} is not text. Move it out of the folder, or save it as UTF-8.")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise encoding_error(path, line_of(error), encoding) from None
