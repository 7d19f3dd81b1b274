"""A pool of workers, as the crew of a whole table."""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from msgspec.structs import replace

from askless.api.distributed import bench_of
from askless.api.inner import Inner
from askless.errors import InputError
from askless.tables.distributed.crew import Task
from askless.tables.distributed.exceptions import Raised
from askless.workers.pool import Worker, WorkerPool
from askless.workers.shares import Share

_MOST_ROWS = 4096


class PoolCrew:
    """Its arguments are a `WorkerPool`'s, with the calls that each worker runs at once."""

    def __init__(
        self,
        rule: Inner,
        workers: int,
        start: Callable[[Share], Worker],
        lost: tuple[type[BaseException], ...],
        concurrency: int | None,
        can_top_up: bool = False,
    ) -> None:
        def start_afresh(share: Share) -> Worker:
            """The model would come back with every receipt, and be counted again."""
            return start(share._replace(state=replace(share.state, stand_in=None)))

        if rule.program.is_queued:
            raise InputError("The Batch API takes all the rows at once, and so has no workers.")
        rule.refuse_edits()
        sizes = rule.fewest_items(concurrency), _MOST_ROWS
        self._pool = WorkerPool[Task](rule, workers, start_afresh, lost, sizes, can_top_up)
        self.size, self.concurrency = workers, workers * (concurrency or 1)
        self.can_top_up = can_top_up

    def map(
        self, take: Callable[[int], Task | None], kind: Hashable, price: float = math.inf
    ) -> Iterator[tuple[Task, Any]]:
        for task, result in self._pool.map(take, kind, price):
            self._pool.join()
            if isinstance(result, Raised):
                raise result.error()
            yield task, result

    def close(self) -> None:
        self._pool.close()


def do_task(rule: Inner, concurrency: int | None, task: Task, state: Any) -> tuple[Any, Any]:
    """The worker's side: the result, and the state to keep."""
    try:
        return task.work(bench_of(rule.rule, concurrency), state)
    except Exception as error:
        return Raised(error), None
