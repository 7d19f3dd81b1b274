"""Refuse paths where one file would overwrite another."""

import os
import stat
from collections.abc import Hashable, Mapping
from pathlib import Path

from askless.errors import InputError
from askless.files.streams import STANDARD_STREAM


def refuse_overwrites(reads: Mapping[str, Path], writes: Mapping[str, Path | None]) -> None:
    """Both map what the user calls a file, such as "--output", to its path."""
    owners = {_identity(path, descriptor=0): role for role, path in reads.items()}
    folders = [path for path in reads.values() if path.is_dir()]
    for role, path in writes.items():
        if path is None or path == Path(os.devnull):
            continue
        name = "standard output" if path == STANDARD_STREAM else path
        owner = owners.setdefault(_identity(path, descriptor=1), role)
        if owner != role:
            raise InputError(f"{owner} and {role} are both {name}. Give {role} a file of its own.")
        for folder in folders:
            if path != STANDARD_STREAM and path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{role} {path} is inside the input {folder}. Write it elsewhere.")


def _identity(path: Path, descriptor: int) -> Hashable:
    """Equal for all names of one file: links, and a stream that the shell has redirected."""
    if path != STANDARD_STREAM and not path.exists():
        return path.resolve()
    status = os.fstat(descriptor) if path == STANDARD_STREAM else path.stat()
    if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
        return status.st_dev, status.st_ino
    return descriptor, path  # One terminal may be both read and written.
