"""Write a file so that its name never holds half of it."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from askless.errors import InputError

# /dev/stdout looks like a regular file when the shell has redirected it to one.
_DEVICE_FOLDERS = {Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")}


def is_special(path: Path) -> bool:
    """Whether `path` is a device or a pipe, which can be written to but not replaced."""
    if path.is_dir() or not path.exists():
        return False
    return not path.is_file() or path.absolute().parent in _DEVICE_FOLDERS


def check_folder(path: Path) -> None:
    """Refuse a place where no file can be."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    folder = (Path(os.path.realpath(path)) if path.is_symlink() else path).parent
    if not folder.is_dir():
        raise InputError(f"{path}: there is no folder {folder}. Create it first.")


def remove_drafts(path: Path) -> None:
    """Delete the temporary files that a killed writer of `path` left behind."""
    for temp in path.resolve().parent.glob(f".partial-????????-{glob.escape(path.name)}"):
        temp.unlink(missing_ok=True)


def remove_drafts_below(folder: Path) -> None:
    """The same for all the files in a folder."""
    for temp in folder.rglob(".partial-????????-*"):
        temp.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path, *, sync: bool = True, mode: int = 0o666) -> Iterator[Path]:
    """An empty sibling file, with the same suffixes, that replaces `path` on success.

    A device or a pipe is given as it is, and a symbolic link is followed. Unless `sync` is set,
    the caller must sync the file to disk. `mode` is for a file that is new.
    """
    if is_special(path):
        yield path
        return
    check_folder(path)
    target = Path(os.path.realpath(path))
    temp = target.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")
    try:
        temp.touch(mode, exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write here: {error.strerror}.") from error
    try:
        if target.exists():
            shutil.copymode(target, temp)
        yield temp
        if sync:  # Or a power cut could leave the new name empty.
            with temp.open("rb+") as written:
                os.fsync(written.fileno())
        temp.replace(target)
    finally:
        temp.unlink(missing_ok=True)
