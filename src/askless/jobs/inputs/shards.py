"""Turn a job's inputs, which are files, patterns, folders and URLs, into its list of shards."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError
from askless.files.options import Format, ReadOptions
from askless.files.records.partitions import partitions, with_partition
from askless.files.records.readers import format_of, read_records
from askless.files.records.sources import Fields, Record, Source, checksum
from askless.files.streams import STANDARD_STREAM, input_name
from askless.files.urls import Url, is_url, path_of
from askless.jobs.inputs.folders import refuse_managed_tables, refuse_shards_as_documents, shards_in

_WILDCARD = re.compile(r"[*?[]")


class Shard(NamedTuple):
    location: str
    """It may hold a login or a signature, so it is never shown or saved."""
    name: str
    """Its path below the folder that all the inputs have in common."""
    options: ReadOptions
    partition: Fields
    """The fields that its folders name, as in `lang=en/`."""
    variant: str = ""
    """Tells it from earlier URLs that would have the same name, as with another query."""
    writes_partition: bool = True

    @property
    def path(self) -> Path:
        return path_of(self.location)

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once, as a pipe can."""
        path = self.path
        return path == STANDARD_STREAM or not (path.is_file() or path.is_dir())

    def open(self) -> Source:
        source = read_records(self.path, self.options)
        if not self.partition:
            return source
        source = replace(source, records=map(_with_checksum, source.records))
        return with_partition(source, self.partition, is_written=self.writes_partition)

    def stamp(self) -> str | None:
        """Changes whenever its records may. A folder of documents or a pipe has none."""
        if is_url(self.location):
            stamp = Url(self.location).stamp()
        elif self.path == STANDARD_STREAM or not self.path.is_file():
            return None
        else:
            status = self.path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        reading = self.options.encoding, self.options.quoting, self.options.sheet
        written = self.partition.keys() if self.writes_partition else ()
        return stamp and " ".join([stamp, *filter(None, reading), *written])

    def __str__(self) -> str:
        return input_name(self.path)


class Inputs(NamedTuple):
    shards: list[Shard]
    is_single: bool
    """Whether it names just one input, and could not come to name more."""
    folders: list[Path]
    """The local folders that are read whole."""


def find_shards(inputs: Sequence[str], options: ReadOptions, *, to_folders: bool = False) -> Inputs:
    """The shards in the order given, each once. A pattern's or a folder's files are sorted.

    `to_folders` says that each will have outputs of its own.
    """
    if not inputs:
        raise InputError("There is no input. Give a file, a pattern, a folder, or - for a pipe.")
    if "-" in inputs and len(inputs) > 1:
        raise InputError("Standard input cannot be one of several inputs. Save it to a file.")
    roots: list[list[str]] = []
    found: dict[str, tuple[str, Sequence[str]]] = {}
    is_single = len(inputs) == 1
    for each in inputs:
        root, locations = _expand(each, options.format)
        roots.append(root)
        is_single &= locations == [each]
        for location in locations:
            identity = location if is_url(location) else os.path.realpath(location)
            found.setdefault(identity, (location, _named_folders(location, each)))
    if not is_single:
        refuse_managed_tables(location for location, _ in found.values())

    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*roots, strict=False))))
    fields = partitions(folders for _, folders in found.values())
    shards, uses = [], Counter[str]()
    for (location, _), partition in zip(found.values(), fields, strict=True):
        *folders, file = parts = _parts(location)[shared:]
        uses[usual := "/".join(parts)] += 1
        variant = f"{uses[usual]}-" * (uses[usual] > 1 and is_url(location))
        name = "/".join([*folders, variant + file])
        reading = options if is_single else _options_for(path_of(location), options)
        # An output in folders of the same names must not have the fields twice.
        in_name = to_folders and all(f"{each}=" in name for each in partition)
        shards.append(
            Shard(location, name, reading, partition, variant, not (is_single or in_name))
        )
    whole = [Path(each) for each in inputs if not is_url(each) and Path(each).is_dir()]
    return Inputs(shards, is_single, whole)


def _with_checksum(record: Record) -> Record:
    """It is the same record whichever of its folders' fields this start adds."""
    record.checksum = checksum(record)
    return record


def _expand(location: str, format: Format | None) -> tuple[list[str], list[str]]:
    """The parts of the folder that one input's shards are named from, and their locations."""
    path = path_of(location)
    if path == STANDARD_STREAM or path.exists():
        if path.is_dir() and format and format is not Format.TEXT:
            return _parts(location), shards_in(location, format)
        if path.is_dir() and (is_url(location) or not format):
            refuse_shards_as_documents(location)
        return _parts(location)[:-1], [location]
    if not _WILDCARD.search(str(path)):
        refused = ", or the server refuses it" * is_url(location)
        raise InputError(f"{path}: there is no such file or folder{refused}.")
    if is_url(location):
        matches = [each for each in Url(location).matches() if not Url(each).name.startswith(".")]
    else:
        pattern = str(path.expanduser())
        matches = [each for each in glob.iglob(pattern, recursive=True) if Path(each).is_file()]  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no file matches this pattern.")
    typed = str(path).partition("::")[0]
    varying = _WILDCARD.split(typed, maxsplit=1)[-1].count("/") + 1
    return _parts(location)[:-varying], sorted(matches)


def _named_folders(location: str, given: str) -> Sequence[str]:
    """Those that may name fields: the ones below a folder that was given, or else all as typed."""
    if location != given and not _WILDCARD.search(str(path_of(given))):
        return _parts(location)[len(_parts(given)) : -1]
    return _parts(location)[:-1] if is_url(location) else Path(location).parent.parts


def _options_for(path: Path, options: ReadOptions) -> ReadOptions:
    """Among several inputs, the format that was given is for those whose suffix names none."""
    if format_of(path):
        return replace(options, format=None)
    if not (options.format or path.is_dir()):
        raise InputError(f"{path}: its suffix names no format. Leave it out, or give --format.")
    return options


def _parts(location: str) -> list[str]:
    """The names along a whole path. None of them leads upward, so no output escapes its folder."""
    if is_url(location):
        whole = Url(location).whole().partition("::")[0].partition("://")[2]
    else:
        whole = Path(os.path.abspath(Path(location).expanduser())).as_posix()  # noqa: PTH100
    return [part for part in whole.split("/") if part not in ("", ".", "..")]
