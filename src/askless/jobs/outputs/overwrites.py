"""Refuse paths where one file would overwrite another."""

import os
import stat
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from askless.errors import InputError
from askless.files.streams import STANDARD_STREAM

File = TypeVar("File")
Roles = Mapping[str, File] | Iterator[tuple[str, File]]


def refuse_overwrites(reads: Roles[Path], writes: Roles[Path | None]) -> None:
    """Both give each file's path under what the user calls it, such as "--output"."""
    owners, folders = {}, []
    for role, path in reads.items() if isinstance(reads, Mapping) else reads:
        owners[_identity(path, descriptor=0)] = role
        folders += [path] * path.is_dir()
    for role, written in writes.items() if isinstance(writes, Mapping) else writes:
        if written is None or written == Path(os.devnull):
            continue
        name = "standard output" if written == STANDARD_STREAM else written
        owner = owners.setdefault(_identity(written, descriptor=1), role)
        if owner != role:
            raise InputError(f"{owner} and {role} are both {name}. Give {role} a file of its own.")
        for folder in folders:
            if written != STANDARD_STREAM and written.resolve().is_relative_to(folder.resolve()):
                raise InputError(
                    f"{role} {written} is inside the input {folder}. Write it elsewhere."
                )


def _identity(path: Path, descriptor: int) -> Hashable:
    """Equal for all names of one file: links, and a stream that the shell has redirected."""
    if path != STANDARD_STREAM and not path.exists():
        return os.path.realpath(path)
    status = os.fstat(descriptor) if path == STANDARD_STREAM else path.stat()
    if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
        return status.st_dev, status.st_ino
    return descriptor, path  # One terminal may be both read and written.
