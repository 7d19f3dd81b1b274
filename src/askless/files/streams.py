"""From a path to bytes or lines of text, and back: compression, encodings and `-`."""

import codecs
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from askless.errors import InputError, warn

STANDARD_STREAM = Path("-")
ENCODING_FIX = "Mend the line, or give the file's encoding with --encoding."
_COMPRESSIONS = {".gz", ".bz2", ".xz", ".zst"}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_BUFFER_BYTES = 1 << 16
_SAMPLE_BYTES = 1 << 20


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


def detect_encoding(sample: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, judged from the start of a file."""
    with suppress(UnicodeDecodeError):  # If what follows is not UTF-8, decoding fails.
        codecs.utf_8_decode(sample, "strict", len(sample) < _SAMPLE_BYTES)
        return "utf-8"
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def choose_encoding(path: Path, given: str | None, detect: Callable[[], str]) -> str:
    """Python's name for the `given` encoding, or else for one that is detected and announced."""
    encoding = codecs.lookup(given or detect()).name
    if encoding.startswith("utf-8"):
        return "utf-8-sig"  # It drops a byte-order mark, if there is one.
    if not given:
        name = "Windows-1252" if encoding == "cp1252" else encoding.upper()
        warn(
            f"{input_name(path)} is not valid UTF-8, so it is read as {name}. If that is wrong, "
            "give --encoding. With --encoding utf-8, the lines at fault are named."
        )
    return encoding


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """The decompressed bytes of a file, or of standard input for `-`."""
    with _open_raw(path) as raw:
        try:
            with xopen(raw, "rb", threads=0) as stream:
                yield _buffered(stream)
        except (InputError, Warning):
            raise
        except Exception as error:  # Each decompressor and parser has error types of its own.
            raise InputError(
                f"{input_name(path)}: the file is damaged, or not what its name says ({error})."
            ) from error


def read_lines(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[str]:
    """The lines of a text file, each with the ending that it came with."""
    with open_input(path) as stream:
        buffered: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, stream), _SAMPLE_BYTES)
        encoding = choose_encoding(path, encoding, lambda: detect_encoding(buffered.peek()))
        yield from _decode(path, buffered, encoding, errors)


@contextmanager
def open_utf8(path: Path, encoding: str | None) -> Iterator[Iterator[bytes]]:
    """The lines of a JSON file in UTF-8. If it is in UTF-8 already, they are not checked."""
    with open_input(path) as stream:
        start = stream.peek(4)  # Four bytes tell its encoding, so a slow pipe is not held up.
        encoding = choose_encoding(path, encoding, lambda: json.detect_encoding(start))
        if encoding == "utf-8-sig" and (b"\n" in start or b"\r{" not in start):
            stream.read(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            yield stream
        else:
            yield map(str.encode, _decode(path, stream, encoding, "strict"))


def _decode(path: Path, stream: io.BufferedReader, encoding: str, errors: str) -> Iterator[str]:
    lines_read = 0
    with io.TextIOWrapper(stream, encoding, errors, newline="") as text:
        try:
            for line in text:
                lines_read += 1
                yield line
        except UnicodeDecodeError as error:
            bad_line = lines_read + error.object.count(b"\n", 0, error.start) + 1
            message = f"this is not {encoding.removesuffix('-sig')} text. {ENCODING_FIX}"
            raise line_error(path, bad_line, message) from error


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
