"""Turn a job's inputs, which are files, patterns, folders and URLs, into its list of shards."""

import glob
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, cast

from askless.errors import InputError, InputWarning
from askless.files.records import Format, ReadOptions, Source, format_of, read_records
from askless.files.streams import STANDARD_STREAM, input_name, is_compressed
from askless.files.urls import Url, is_url

_WILDCARD = re.compile(r"[*?[]")
_FILES_TO_GLANCE_AT = 100


class Shard(NamedTuple):
    location: str
    name: str
    """Its path below the folder that all the inputs have in common."""
    options: ReadOptions

    @property
    def path(self) -> Path:
        return _path(self.location)

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once, as a pipe can."""
        path = self.path
        return path == STANDARD_STREAM or not (path.is_file() or path.is_dir())

    def open(self) -> Source:
        return read_records(self.path, self.options)

    def stamp(self) -> str | None:
        """Changes whenever the file does. A folder of documents or a pipe has none."""
        if is_url(self.location):
            return Url(self.location).stamp()
        if self.path == STANDARD_STREAM or not self.path.is_file():
            return None
        status = self.path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def __str__(self) -> str:
        return input_name(self.path)


class Inputs(NamedTuple):
    shards: list[Shard]
    is_single: bool
    """Whether it names just one input, and could not come to name more."""
    folders: list[Path]
    """The local folders that are read whole."""


def find_shards(inputs: Sequence[str], options: ReadOptions) -> Inputs:
    """The shards in the order given, each once. A pattern's or a folder's files are sorted."""
    if not inputs:
        raise InputError("There is no input. Give a file, a pattern, a folder, or - for a pipe.")
    if "-" in inputs and len(inputs) > 1:
        raise InputError("Standard input cannot be one of several inputs. Save it to a file.")
    roots: list[list[str]] = []
    found: dict[str, str] = {}
    is_single = len(inputs) == 1
    for each in inputs:
        root, locations = _expand(each, options.format)
        roots.append(root)
        is_single &= locations == [each]
        for location in locations:
            found.setdefault(location if is_url(location) else os.path.realpath(location), location)

    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*roots, strict=False))))
    by_suffix = replace(options, format=None)

    def shard(location: str) -> Shard:
        path, name = _path(location), "/".join(_parts(location)[shared:])
        if is_single:
            return Shard(location, name, options)
        if not (format_of(path) or options.format or path.is_dir()):
            raise InputError(f"{path}: its suffix names no format. Leave it out, or give --format.")
        return Shard(location, name, by_suffix if format_of(path) else options)

    folders = [Path(each) for each in inputs if not is_url(each) and Path(each).is_dir()]
    return Inputs(list(map(shard, found.values())), is_single, folders)


def _expand(location: str, format: Format | None) -> tuple[list[str], list[str]]:
    """The parts of the folder that one input's shards are named from, and their locations."""
    path = _path(location)
    if path == STANDARD_STREAM or path.exists():
        if path.is_dir() and format:
            return _parts(location), _files_of_format(location, format)
        if path.is_dir():
            _check_documents(location)
        return _parts(location)[:-1], [location]
    if not _WILDCARD.search(location):
        raise InputError(f"{location}: there is no such file or folder.")
    if is_url(location):
        matches = [each for each in Url(location).matches() if not Url(each).name.startswith(".")]
    else:
        pattern = str(path.expanduser())
        matches = [each for each in glob.iglob(pattern, recursive=True) if Path(each).is_file()]  # noqa: PTH207
    if not matches:
        raise InputError(f"{location}: no file matches this pattern.")
    fixed = _WILDCARD.split(location, maxsplit=1)[0].rpartition("/")
    return _parts("".join(fixed[:2]) or "."), sorted(matches)


def _files_of_format(folder: str, format: Format) -> list[str]:
    """Those with the format's suffix or, if there are none, those whose suffix says nothing."""
    formats = {file: _family(format_of(_path(file))) for file in sorted(_files_below(folder))}
    wanted = _family(format) if _family(format) in formats.values() else None
    chosen = [file for file, found in formats.items() if found is wanted]
    if not chosen:
        raise InputError(f"{folder} has no {format} files.")
    if others := [file for file, found in formats.items() if found is not wanted]:
        warnings.warn(
            f"{folder}: left out {len(others):,} of its {len(formats):,} files, such as "
            f"{others[0]}, as not {format}. To mix formats, give a pattern for each.",
            InputWarning,
            stacklevel=1,
        )
    return chosen


def _family(format: Format | None) -> Format | None:
    """Files named .json often hold JSON Lines, and one reader takes both."""
    return Format.JSONL if format is Format.JSON else format


def _check_documents(folder: str) -> None:
    """Without a format, a folder means documents, which is seldom meant for one of shards."""
    if is_url(folder):
        raise InputError(f"{folder} is a folder. To read its files as shards, give --format.")
    for file in islice(_files_below(folder), _FILES_TO_GLANCE_AT):
        format = format_of(Path(file))
        if format and (format is not Format.JSON or is_compressed(Path(file))):
            warnings.warn(
                f"Each file in {folder} is read as one record of text, but {file} looks like a "
                f"shard. To read the records inside the files, add --format {format}.",
                InputWarning,
                stacklevel=1,
            )
            return


def _files_below(folder: str) -> Iterator[str]:
    """Hidden files are left out, and so are markers such as Spark's _SUCCESS."""
    if is_url(folder):
        depth = len(_parts(folder))
        yield from (url for url in Url(folder).files() if all(map(_is_data, _parts(url)[depth:])))
        return
    for path in Path(folder).iterdir():
        if _is_data(path.name):
            yield from _files_below(str(path)) if path.is_dir() else [str(path)]


def _is_data(name: str) -> bool:
    return not name.startswith((".", "_"))


def _path(location: str) -> Path:
    return cast(Path, Url(location)) if is_url(location) else Path(location)


def _parts(location: str) -> list[str]:
    """The names along a whole path. None of them leads upward, so no output escapes its folder."""
    if is_url(location):
        whole = Url(location).whole().partition("::")[0].partition("://")[2]
    else:
        whole = Path(os.path.abspath(Path(location).expanduser())).as_posix()  # noqa: PTH100
    return [part for part in whole.split("/") if part not in ("", ".", "..")]
