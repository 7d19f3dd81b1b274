"""askless's own files: versioned JSON, written atomically and checked when read."""

import codecs
from pathlib import Path
from typing import TypeVar

import msgspec

from askless.errors import InputError
from askless.files.atomic import atomic_path
from askless.redaction import PRIVATE

Saved = TypeVar("Saved", bound=msgspec.Struct)

VERSION = 1


class _Label(msgspec.Struct):
    format: str
    version: int


def write_saved(path: Path, content: msgspec.Struct) -> None:
    with atomic_path(path, mode=PRIVATE) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n")


def read_saved(path: Path, kind: type[Saved], newest: int = VERSION) -> Saved:
    """Read a file of the format that `kind` is tagged with, or refuse it by name."""
    return parse_saved(path.read_bytes().removeprefix(codecs.BOM_UTF8), kind, path, newest)


def parse_saved(data: bytes, kind: type[Saved], path: Path, newest: int = VERSION) -> Saved:
    expected = kind.__struct_config__.tag
    try:
        label = msgspec.json.decode(data, type=_Label)
        if label.format != expected:
            raise InputError(f'{path} is an "{label.format}" file, not "{expected}". Name another.')
        if label.version > newest:
            raise InputError(
                f"{path} has format version {label.version}, from a newer askless. Upgrade askless."
            )
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f'{path} is not a whole "{expected}" file ({error}). Restore it, or name another.'
        ) from None
