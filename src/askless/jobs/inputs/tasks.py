"""Which of a job's shards are still to be read."""

from typing import NamedTuple

from askless.jobs.inputs.shards import Shard
from askless.jobs.observer import JobObserver, Progress, RecordCounts
from askless.jobs.outputs.destinations import Destinations
from askless.jobs.resuming.history import History


class Task(NamedTuple):
    """A shard to be read."""

    shard: Shard
    number: int
    """What the journal calls it."""


def remaining_tasks(
    shards: list[Shard],
    outputs: Destinations,
    history: History | None,
    progress: Progress,
    observer: JobObserver,
) -> list[Task]:
    """The shards that must be read. The others count as finished."""
    if history is None:
        return [Task(shard, number) for number, shard in enumerate(shards)]
    tasks = []
    for shard in shards:
        finished = history.journal.finished(number := history.number(shard))
        if finished and finished.stamp:
            if finished.stamp != shard.stamp():
                observer.notice(f"{shard} was modified after it was decided, and is read again.")
            elif outputs.are_folders and finished.outputs == outputs.stamps_for(shard):
                progress.finish(RecordCounts(**finished.counts))
                continue
        tasks.append(Task(shard, number))
    if progress.finished:
        observer.notice(f"Skipping {progress.finished:,} of {len(shards):,} shards as finished.")
    return tasks
