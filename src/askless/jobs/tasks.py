"""Which of a job's shards are still to be read."""

from collections.abc import Mapping
from typing import NamedTuple

from askless.jobs.destinations import Destinations
from askless.jobs.observer import JobObserver, Progress
from askless.jobs.resuming import History
from askless.jobs.shards import Shard


class Task(NamedTuple):
    """A shard to be read."""

    shard: Shard
    number: int
    """What the journal calls it."""
    spans: tuple[range, ...] = ()
    """Where the journal may have lines about it."""
    edited_at: Mapping[str, int] = {}
    """For each unit that was edited, the place in the journal before which its results are void."""


def remaining_tasks(
    shards: list[Shard],
    outputs: Destinations,
    history: History | None,
    progress: Progress,
    observer: JobObserver,
) -> list[Task]:
    """The shards that must be read. The others count as finished."""
    if history is None:
        return [Task(shard, 0) for shard in shards]
    tasks = []
    for shard in shards:
        number = history.number(shard)
        finished = history.finished.get(number)
        if finished and finished.stamp:
            if finished.stamp != shard.stamp():
                observer.notice(f"{shard} was modified after it was decided, and is read again.")
            elif outputs.are_folders and finished.outputs == outputs.stamps_for(shard):
                progress.finish(finished.counts)
                continue
        span = history.spans.get(number)
        tasks.append(Task(shard, number, (span,) if span else (), history.edited_at))
    if progress.finished:
        observer.notice(f"Skipping {progress.finished:,} of {len(shards):,} shards as finished.")
    return tasks
