"""What a job has written before, so that a later start neither spoils an output nor doubles it."""

import os
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from askless.errors import InputError
from askless.files.atomic import is_special
from askless.files.streams import STANDARD_STREAM, open_input
from askless.files.urls import is_url
from askless.jobs.inputs.shards import Shard
from askless.jobs.observer import RecordCounts
from askless.jobs.outputs.destinations import Destination
from askless.store.journal import Journal, Output

_OPENING_BYTES = 1 << 16


def shard_key(shard: Shard, journal: Journal) -> str:
    """How a journal knows a shard, wherever the job is started from and however a URL is signed."""
    if is_url(shard.location):
        return f"{shard.variant}{shard}"
    return os.path.relpath(shard.location, journal.path.parent)


class Written:
    """The outputs that a journal tells of. One that has been changed since is no longer ours."""

    def __init__(self, journal: Journal | None) -> None:
        self._journal = journal

    @cached_property
    def _lines(self) -> dict[str, Output]:
        return {each.path: each for each in self._journal.outputs()} if self._journal else {}

    def note(self, path: Path, shard: Shard | None, counts: RecordCounts) -> None:
        if self._journal and (shard or counts.undecided) and not is_special(path):
            source = shard_key(shard, self._journal) if shard else ""
            decided = counts.decided if counts.undecided else None
            self._journal.add_output(
                Output(
                    self._key(path),
                    _stamp(path),
                    source,
                    decided,
                    _opening(shard) if shard else None,
                )
            )

    def holds_more(self, path: Path, counts: RecordCounts) -> bool:
        """Whether a file is complete, or nearer to it than a run with these counts would be."""
        if not (counts.undecided and path.is_file() and path.stat().st_size) or is_special(path):
            return False
        line = self._line_for(path)
        return line is None or line.decided is None or line.decided > counts.decided

    def refuse_clashes(self, sources: Mapping[str, Shard], folder: Destination) -> None:
        """Refuse to overwrite or to double the output of a shard that is no longer an input."""
        assert self._journal is not None
        home = self._journal.path.parent
        gone = {
            line.opening: line
            for line in self._lines.values()
            if line.opening and line.source not in sources and not (home / line.source).exists()
        }
        known = {line.source for line in self._lines.values()}
        for source, shard in sources.items():
            line = self._line_for(path := folder.file_for(shard))
            moved = gone.get(_opening(shard) or 0) if gone and source not in known else None
            if moved and self._line_for(home / moved.path) and line is not moved:
                raise InputError(
                    f"{shard} seems to be {moved.source} under a new name, and {home / moved.path} "
                    "has its records already. Move it back, or delete that output."
                )
            if line and line.source not in sources and line is not moved:
                raise InputError(
                    f"{path} has the records of {line.source}, and those of {shard} would replace "
                    "them. Give both as inputs, or drop --resume."
                )

    def follow_names(self, sources: Mapping[str, Shard], folder: Destination) -> None:
        """Rename each shard's earlier output, if other inputs have changed the name it gets."""
        assert self._journal is not None
        home, inside, moves = self._journal.path.parent, self._key(folder.path), []
        for line in self._lines.values():
            if line.source in sources and Path(line.path).is_relative_to(inside):
                new = self._key(folder.file_for(sources[line.source]))
                if new != line.path and self._line_for(home / line.path):
                    moves.append((Path(line.path), Path(new), line))
        # They all go deeper, or all come up, and one's new name may be another's old one.
        go_deeper = any(len(new.parts) > len(old.parts) for old, new, _ in moves)
        for old, to, line in sorted(moves, key=lambda move: len(move[0].parts), reverse=go_deeper):
            (home / to).parent.mkdir(parents=True, exist_ok=True)
            (home / old).replace(home / to)
            self._lines[str(to)] = replace(line, path=str(to))
            self._journal.add_output(self._lines[str(to)])

    def _line_for(self, path: Path) -> Output | None:
        line = self._lines.get(self._key(path))
        return line if line and path.is_file() and line.stamp == _stamp(path) else None

    def _key(self, path: Path) -> str:
        return os.path.relpath(path, self._journal.path.parent) if self._journal else str(path)


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _opening(shard: Shard) -> int | None:
    if is_url(shard.location) or shard.path == STANDARD_STREAM or not shard.path.is_file():
        return None
    with open_input(shard.path) as stream:
        return zlib.crc32(stream.read(_OPENING_BYTES))
