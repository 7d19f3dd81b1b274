"""Read a job's shards as one stream, in which each record has what the journal knows of it."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from askless.errors import InputError
from askless.files.records.sources import Fields, Record, Source, checksum
from askless.jobs.deciding.decisions import for_unreadable
from askless.jobs.inputs.shards import Shard
from askless.jobs.inputs.tasks import Task
from askless.jobs.resuming.shard_history import ShardHistory
from askless.runtime.evaluation import Tagged
from askless.store.journal import Place, PlainDecision

FAILURES_HINT = "To set such records aside, add --failures FILE."

BOUNDARY = PlainDecision(None, {}, True, None, {}, {}, 0.0)
"""The decision of the entries that come before and after each shard's records."""

_NO_RECORD = Record("", 0, {}, None)


class OpenShard(NamedTuple):
    task: Task
    stamp: str | None
    source: Source


class Entry(msgspec.Struct, gc=False):
    shard: OpenShard
    index: int
    record: Record
    checksum: int
    decision: PlainDecision | None = None
    is_new: bool = True
    """Whether its decision is still to be journalled."""
    known: dict[str, Any] | None = None

    @property
    def place(self) -> Place:
        return Place(self.shard.task.number, self.index, self.checksum)

    @property
    def position(self) -> str:
        return f"{self.shard.source.name}, {self.record.position}"

    def tagged(self) -> Tagged:
        return Tagged(self.record.fields, self.place, self.known)

    def portable(self) -> Tagged:
        """`tagged`, to be pickled."""
        is_json = type(self.record.original) is bytes
        return self.tagged()._replace(item=_Json(self.record.fields)) if is_json else self.tagged()


class _Json:
    """Is unpickled as the fields themselves. Pickle could not nest them as deeply as JSON may."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields

    def __reduce__(self) -> tuple[Any, ...]:
        return marshal.loads, (marshal.dumps(self._fields),)


class EntryReader(NamedTuple):
    open: Callable[[Shard], Source]
    recall: Callable[[Task], ShardHistory | None]
    known: Callable[[Place], dict[str, Any]]
    """Gives the results that were bought for a record which has no decision."""
    on_change: Callable[[Task, str], None]
    """Is told where a shard first differs from what was decided before."""
    skips_unreadable: bool

    def read(self, tasks: Iterable[Task]) -> Iterator[Entry]:
        for task in tasks:
            shard = OpenShard(task, task.shard.stamp(), self.open(task.shard))
            boundary = Entry(shard, -1, _NO_RECORD, 0, BOUNDARY, False)
            earlier = self.recall(task)
            yield boundary
            yield from self._recalled(shard, earlier) if earlier else self._fresh(shard)
            yield boundary

    def _fresh(self, shard: OpenShard) -> Iterator[Entry]:
        for index, record in enumerate(shard.source.records):
            entry = Entry(shard, index, record, record.checksum or checksum(record))
            if unread := record.unread:
                if not self.skips_unreadable:
                    raise InputError(f"{unread.error} {FAILURES_HINT}")
                entry.decision, entry.is_new = for_unreadable(unread), False
            yield entry

    def _recalled(self, shard: OpenShard, earlier: ShardHistory) -> Iterator[Entry]:
        has_changed, records = False, 0
        for entry in self._fresh(shard):
            index, records = entry.index, records + 1
            if entry.decision is None:
                if decision := earlier.decision(index, entry.record, entry.checksum):
                    entry.decision, entry.is_new = decision, False
                else:
                    if not has_changed and earlier.has_decided(index):
                        has_changed = True
                        self.on_change(shard.task, entry.position)
                    if has_changed:
                        entry.decision = earlier.decision_elsewhere(entry.checksum)
                    if entry.decision is None:
                        entry.known = self.known(entry.place)
            yield entry
        if records < earlier.records and not has_changed:
            self.on_change(shard.task, f"{shard.source.name}, at its end")
