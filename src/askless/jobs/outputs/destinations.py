"""Where a job writes: a file, a folder with a file for each shard, or standard output."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError
from askless.files.atomic import check_folder, is_special, remove_drafts, remove_drafts_below
from askless.files.locks import holding
from askless.files.options import Format
from askless.files.records.readers import format_of
from askless.files.streams import STANDARD_STREAM
from askless.files.urls import is_url
from askless.jobs.inputs.shards import Shard


class Destination(NamedTuple):
    path: Path
    is_folder: bool = False

    @classmethod
    def of(cls, location: str | os.PathLike[str]) -> "Destination":
        text = os.fspath(location)
        if is_url(text):
            raise InputError(f"{text}: only inputs can be URLs. Write to a local path.")
        if text in ("/dev/stdout", "/dev/fd/1"):  # The command points these at standard error.
            return cls(STANDARD_STREAM)
        return cls(Path(text), text.endswith(("/", os.sep)) or Path(text).is_dir())

    @property
    def is_stored(self) -> bool:
        """Whether it can be written again from the start, unlike a pipe or a device."""
        return self.path != STANDARD_STREAM and not is_special(self.path)

    def file_for(self, shard: Shard) -> Path:
        """A shard's file in a folder has the shard's format, or the nearest that can be written."""
        if shard.path == STANDARD_STREAM:
            return self.path / f"stdin.{shard.options.format or Format.JSONL}"
        path = self.path / shard.name
        if format_of(path) is Format.XLSX:
            return path.with_suffix(".csv")
        return path.with_name(f"{path.name}.jsonl") if shard.path.is_dir() else path


class Destinations(NamedTuple):
    """Where each kind of record goes. None is nowhere."""

    kept: Destination
    rejected: Destination | None = None
    failures: Destination | None = None

    @property
    def given(self) -> list[Destination]:
        return [each for each in self if each and each.path != Path(os.devnull)]

    @property
    def stored(self) -> list[Destination]:
        return [each for each in self.given if each.is_stored]

    @property
    def piped(self) -> bool:
        return Destination(STANDARD_STREAM) in self

    @property
    def resumable(self) -> bool:
        return bool(self.stored) and self.stored == self.given

    @property
    def are_folders(self) -> bool:
        """Whether each shard's outputs are its own."""
        return bool(self.given) and all(each.is_folder for each in self.given)

    def files_for(self, shard: Shard) -> list[Path]:
        return [each.file_for(shard) for each in self.given if each.is_folder]

    def stamps_for(self, shard: Shard) -> list[str]:
        """Changes if any of a shard's own outputs is removed, replaced, or not wanted before."""
        return [
            f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" if path.exists() else ""
            for path in self.files_for(shard)
        ]

    def claim(self, stack: ExitStack, *, has_workers: bool) -> None:
        """Keep other runs from the outputs, and only then clear away what a killed one left."""
        for path, is_folder in self.stored:
            if is_folder:
                if path.exists() and not path.is_dir():
                    raise InputError(f"{path} is a file, not a folder. Drop the final slash.")
                path.absolute().parent.mkdir(parents=True, exist_ok=True)
            else:
                check_folder(path)
            stack.enter_context(holding(path))
        for path, is_folder in self.stored:
            (remove_drafts_below if is_folder else remove_drafts)(path)
            if is_folder and has_workers:  # A worker may die too.
                stack.callback(remove_drafts_below, path)
