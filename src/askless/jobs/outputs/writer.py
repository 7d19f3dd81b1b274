"""Write each decided record to the output for its answer."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from askless.api.inner import Inner
from askless.errors import InputError
from askless.files.atomic import atomic_path
from askless.files.drafts import open_draft
from askless.files.options import Format
from askless.files.records.sources import Record, Source
from askless.files.records.writers import Layout, Write, layout_for, output_format, write_records
from askless.files.streams import STANDARD_STREAM
from askless.jobs.inputs.entries import OpenShard
from askless.jobs.inputs.shards import Shard
from askless.jobs.observer import JobObserver, RecordCounts
from askless.jobs.outputs.destinations import Destinations
from askless.jobs.outputs.written import Written
from askless.store.journal import PlainDecision

Sort = Callable[[Record, PlainDecision], None]
"""Writes and counts one record."""
Writers = dict[str, Callable[[Source], Write]]
"""For each kind of output that is open, what gives a shard its writer."""


class _KeepEarlier(Exception):
    """Discards the drafts."""


class _File(NamedTuple):
    path: Path
    layout: Layout


class OutputWriter:
    """Unknown answers go with the rejected ones or, from a labeller, with the rest."""

    def __init__(
        self,
        rule: Inner,
        destinations: Destinations,
        observer: JobObserver,
        *,
        written: Written,
        values: bool,
        names_shards: bool,
        stdout: BinaryIO | None = None,
    ) -> None:
        self._destinations = {kind: to for kind, to in destinations._asdict().items() if to}
        self._observer, self._stdout = observer, stdout
        self._tolerates_errors = rule.rule.on_error == "unknown"
        self._names_shards, self._has_undecided = names_shards, False
        self._joined: Writers = {}
        self.written = written
        self.has_kept_earlier = False
        extra = ["why"] * rule.program.gives_reasons + ["values"] * values
        guess = ["exact", "chance"] if rule.has_limits else []
        reasons = guess + ["reason"] * (rule.rule.max_spend is not None)
        self._added = {
            "kept": ["label", *reasons, *extra] if rule.program.gives_labels else [*guess, *extra],
            "rejected": ["answer", "because", *reasons, *extra],
            "failures": ["position", "errors", *extra],
        }

    @contextmanager
    def joined(self, layouts: Mapping[str, Layout], counts: RecordCounts) -> Iterator[None]:
        """Open the outputs that all the shards share, given the layout of each."""
        files = {kind: _File(self._destinations[kind].path, layouts[kind]) for kind in layouts}
        with self._open(files, None, counts) as self._joined:
            yield

    @contextmanager
    def shard(self, shard: OpenShard, counts: RecordCounts) -> Iterator[Sort]:
        """Open a shard's own outputs."""
        source, files = shard.source, {}
        for kind, destination in self._destinations.items():
            if destination.is_folder:
                path = destination.file_for(shard.task.shard)
                path.parent.mkdir(parents=True, exist_ok=True)
                format = source.format if source.format is not Format.XLSX else None
                layout = layout_for(format or output_format(path, source), [source], scan=False)
                files[kind] = _File(path, layout)
        with self._open(files, shard.task.shard, counts) as own:
            writes = {kind: start(source) for kind, start in (self._joined | own).items()}
            yield self._sorter(source, writes, counts)

    @contextmanager
    def _open(
        self, files: Mapping[str, _File], shard: Shard | None, counts: RecordCounts
    ) -> Iterator[Writers]:
        """No file takes its name until all are written, and none if that would lose records."""
        paths = [path for path, _ in files.values() if path != STANDARD_STREAM]
        try:
            with self._drafts(files) as writers:
                yield writers
                if fuller := [path for path in paths if self.written.holds_more(path, counts)]:
                    raise _KeepEarlier
        except _KeepEarlier:
            if not self.has_kept_earlier:
                self.has_kept_earlier = True
                self._observer.warning(
                    f"{fuller[0]} is left as it was, since this run was cut short. To see what "
                    "was decided, move that file away and add --resume."
                )
        else:
            for path in paths:
                self.written.note(path, shard, counts)

    @contextmanager
    def _drafts(self, files: Mapping[str, _File]) -> Iterator[Writers]:
        writers = {}
        with ExitStack() as renames, ExitStack() as closes:
            for kind, (path, layout) in files.items():
                if path == STANDARD_STREAM:
                    stream = self._pipe
                    if layout.format is Format.PARQUET and stream.isatty():
                        raise InputError("Parquet is not for a terminal. Give --output FILE.")
                else:
                    draft = renames.enter_context(atomic_path(path, sync=False))
                    stream = closes.enter_context(open_draft(draft, path))
                added = [
                    name if name == "label" else f"askless_{name}" for name in self._added[kind]
                ]
                writers[kind] = closes.enter_context(write_records(stream, layout, added))
            yield writers

    def _sorter(self, source: Source, writes: Mapping[str, Write], counts: RecordCounts) -> Sort:
        keep, reject, set_aside = (self._appender(kind, writes) for kind in Destinations._fields)
        reject = keep if "label" in self._added["kept"] else reject
        prefix = f"{source.name}, " if self._names_shards else ""

        def sort(record: Record, decision: PlainDecision) -> None:
            if decision.answer:
                append = keep
                counts.kept += 1
            elif decision.answer is False:
                append = reject
                counts.rejected += 1
            elif decision.reason:
                self._warn_of_undecided(source, record, decision)
                append = reject
                counts.undecided += 1
            elif decision.errors and self._tolerates_errors:
                if not (append := set_aside):
                    self._warn_of_failure(source, record, decision)
                counts.failed += 1
            else:
                append = reject
                counts.unknown += 1
            if append:
                write, added = append
                try:
                    write(record, added and _cells(added, record, decision, prefix))
                except UnicodeEncodeError as error:
                    place = f"{source.name}, {record.position}"
                    raise InputError(
                        f"{place}: it holds text that is not valid Unicode."
                    ) from error

        return sort

    def _appender(
        self, kind: str, writes: Mapping[str, Write]
    ) -> tuple[Write, Sequence[str]] | None:
        if not (write := writes.get(kind)):
            return None
        if self._destinations[kind].path != STANDARD_STREAM:
            return write, self._added[kind]

        def write_now(record: Record, cells: Sequence[object]) -> None:
            write(record, cells)
            self._pipe.flush()  # Checks are slow, and the next command is waiting.

        return write_now, self._added[kind]

    @property
    def _pipe(self) -> BinaryIO:
        return self._stdout or sys.stdout.buffer

    def _warn_of_undecided(self, source: Source, record: Record, decision: PlainDecision) -> None:
        if not self._has_undecided:
            self._has_undecided = True
            self._observer.warning(
                f"{source.name}, {record.position} is the first left undecided: {decision.reason}"
            )

    def _warn_of_failure(self, source: Source, record: Record, decision: PlainDecision) -> None:
        if record.unread:
            self._observer.warning(str(record.unread.error))
            return
        for check, error in decision.errors.items():
            self._observer.warning(f'{source.name}, {record.position}: "{check}" failed: {error}')


def _cells(
    names: Sequence[str], record: Record, decision: PlainDecision, prefix: str
) -> list[object]:
    return [
        prefix + record.position if name == "position" else getattr(decision, name)
        for name in names
    ]
