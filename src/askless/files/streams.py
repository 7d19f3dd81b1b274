"""From a path to bytes or lines of text, and back: compression, encodings and `-`."""

import codecs
import io
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from askless.errors import InputError
from askless.redaction import redact

STANDARD_STREAM = Path("-")
LONGEST_RECORD = 1 << 27
_COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_BUFFER_BYTES = 1 << 16
_MARKS = {  # That of UTF-32 starts with that of UTF-16.
    codecs.BOM_UTF8: "utf-8-sig",
    **dict.fromkeys((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    **dict.fromkeys((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
}


class EncodingError(InputError):
    """A file is not text in the encoding that it is read in."""


def input_name(path: Path) -> str:
    """What messages call an input."""
    return "standard input" if path == STANDARD_STREAM else str(path)


def line_error(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{input_name(path)}, line {line}: {message}")


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSIONS


def format_suffix(path: Path) -> str:
    """The suffix that names the format.

    >>> format_suffix(Path("pages.v2.CSV.gz"))
    '.csv'
    """
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def encoding_error(path: Path, line: int, encoding: str = "utf-8") -> EncodingError:
    return EncodingError(
        f"{input_name(path)}, line {line}: this is not {encoding.removesuffix('-sig')} text. Mend "
        "the line, or give the file's encoding with --encoding. Excel on Windows saves cp1252."
    )


def line_of(error: UnicodeDecodeError) -> int:
    """Which line of the bytes that were being decoded is at fault."""
    before = error.object[: error.start].decode(error.encoding, "ignore")
    return len(re.findall(r"\r\n?|\n", before)) + 1


def too_long(path: Path, line: int) -> InputError:
    limit = f"{LONGEST_RECORD >> 20} MiB"
    return line_error(path, line, f"this is past the limit of {limit} for one record. Split it.")


def encoding_of(path: Path, start: bytes, given: str | None) -> str:
    """What a byte-order mark says, or else what is given, or else UTF-8. Never a guess."""
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if not given and 0 in start[:4]:  # UTF-16 with no mark can be valid UTF-8 too.
        raise encoding_error(path, 1)
    encoding = codecs.lookup(given or "utf-8").name
    return "utf-8-sig" if encoding == "utf-8" else encoding


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file, or of standard input for `-`."""
    with _open_raw(path) as raw:
        try:
            with xopen(raw, "rb", threads=0) as stream:
                yield _buffered(stream)
        except (InputError, Warning):
            raise
        except MemoryError:
            raise InputError(f"{input_name(path)}: a record does not fit in memory.") from None
        except Exception as error:  # Each decompressor and parser has error types of its own.
            raise InputError(
                f"{input_name(path)}: the file is damaged, or not what its name says "
                f"({redact(str(error))})."
            ) from error


def read_lines(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[str]:
    """The lines of a text file, each with the ending that it came with."""
    with open_input(path) as stream:
        yield from _decode(path, stream, encoding_of(path, stream.peek(4), encoding), errors)


def check_encoding(path: Path, encoding: str | None) -> None:
    """Raise any `EncodingError` that reading a file would meet. It is far quicker than reading."""
    try:
        with open_input(path) as stream:
            decode = codecs.getincrementaldecoder(
                encoding_of(path, stream.peek(4), encoding)
            )().decode
            unbroken = 0
            while unbroken < LONGEST_RECORD and (block := stream.read(_BUFFER_BYTES)):
                unbroken = 0 if "\n" in decode(block) else unbroken + len(block)
            decode(b"", not block)
    except EncodingError:
        raise
    except InputError as error:  # Other damage is met in its turn.
        if isinstance(error.__cause__, UnicodeError):
            deque(read_lines(path, encoding), maxlen=0)  # to name the line


@contextmanager
def open_utf8(path: Path, encoding: str | None) -> Iterator[Iterator[bytes]]:
    """The lines of a JSON file in UTF-8, cut at `LONGEST_RECORD`. If it is in UTF-8, unchecked."""
    with open_input(path) as stream:
        start = stream.peek(4)
        encoding = encoding_of(path, start, encoding)
        if encoding == "utf-8-sig" and (b"\n" in start or b"\r{" not in start):
            stream.read(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            yield iter(partial(stream.readline, LONGEST_RECORD), b"")
        else:
            yield map(str.encode, _decode(path, stream, encoding, "strict"))


def _decode(path: Path, stream: io.BufferedReader, encoding: str, errors: str) -> Iterator[str]:
    number = 0
    with io.TextIOWrapper(stream, encoding, errors, newline="") as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, LONGEST_RECORD), ""), 1):
                if len(line) == LONGEST_RECORD:
                    raise too_long(path, number)
                yield line
        except UnicodeDecodeError as error:
            raise encoding_error(path, number + line_of(error), encoding) from error


def _buffered(stream: BinaryIO) -> io.BufferedReader:
    """Decompressors and remote files split lines slowly, and not all of them can peek."""
    if isinstance(stream, io.BufferedReader):
        return stream
    return io.BufferedReader(cast(io.RawIOBase, stream), _BUFFER_BYTES)


def _open_raw(path: Path) -> BinaryIO:
    if path == STANDARD_STREAM:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
