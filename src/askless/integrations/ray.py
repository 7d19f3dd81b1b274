"""Filters a Ray Dataset with a rule.

`map_batches` would retry a task unseen, and so let answers that were thrown away earn budget.
Here the caller's process hands out slices of blocks, and takes one verdict for each row.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from askless import InputError, Rule
from askless.api.inner import Inner
from askless.api.pickling import dump_functions, load_functions
from askless.errors import require
from askless.integrations.exceptions import Raised
from askless.options import one_of
from askless.workers.loans import Loan
from askless.workers.pool import Receipt, WorkerPool, perform
from askless.workers.shares import Share

require("ray.data", "ray")

import ray  # noqa: E402
from ray.data import Dataset  # noqa: E402
from ray.data.block import Block, BlockAccessor  # noqa: E402
from ray.exceptions import OutOfMemoryError, RayActorError  # noqa: E402

BatchFormat = Literal["rows", "pyarrow", "pandas"]
Mask = NDArray[np.bool_]

_MAX_ROWS = 1 << 20
# Workers that reserved every CPU would starve the tasks that read their input.
_DEFAULT_OPTIONS = {"num_cpus": 0, "scheduling_strategy": "SPREAD"}
_NO_RETRIES = {"max_restarts": 0, "max_task_retries": 0}


def filter_dataset(
    rule: Rule,
    dataset: Dataset,
    *,
    workers: int | None = None,
    concurrency: int | None = None,
    batch_format: BatchFormat = "rows",
    **actor_options: Any,
) -> Dataset:
    """The rows whose answer is true, unchanged. It runs now, and `rule` learns from the workers.

    Args:
        workers: How many actors decide rows. One for each CPU of the cluster by default.
        concurrency: How many calls each worker has running at once. 16 for an async rule.
        batch_format: What a batch check gets: a list of `"rows"`, each a dict, or a `"pyarrow"`
            or `"pandas"` frame. Any other check gets one row.
        actor_options: Ray's options for each worker, such as `num_gpus=1`.
    """
    if not isinstance(rule, Rule) or not isinstance(dataset, Dataset):
        kinds = f"{type(rule).__name__} and {type(dataset).__name__}"
        raise TypeError(f"filter_dataset takes a Rule and then a Ray Dataset, not {kinds}.")
    inner = Inner(rule)
    concurrency = inner.concurrency(concurrency)
    _check_options(batch_format, concurrency, actor_options)
    functions = ray.put(dump_functions(inner.program))
    actor = ray.remote(_Decider).options(**_DEFAULT_OPTIONS | actor_options | _NO_RETRIES)
    pool = WorkerPool[_Slice](
        inner,
        max(int(ray.cluster_resources().get("CPU", 0)), 1) if workers is None else workers,
        lambda share: _Worker(actor.remote(functions, share, concurrency, batch_format)),
        lost=(RayActorError, OutOfMemoryError),
        sizes=(inner.fewest_items(concurrency), _MAX_ROWS),
    )
    select, before = ray.remote(_select), rule.report()
    with closing(pool.run(_Slicer(dataset).take)) as masks:
        kept: list[Any] = [
            select.remote(block, np.concatenate([_unless_raised(mask) for _, mask in parts]))
            for (_, block), parts in groupby(masks, lambda part: (part[0].number, part[0].block))
        ]
    result = ray.data.from_arrow_refs(kept) if kept else dataset.limit(0)
    after = rule.report()
    if (undecided := after.undecided - before.undecided) and rule.on_cap == "raise":
        raise inner.cap_error(after.items - before.items - undecided, result)
    return result


def _unless_raised(result: Mask | Raised) -> Mask:
    if isinstance(result, Raised):
        result.reraise()
    return result


def _check_options(batch_format: str, concurrency: int | None, options: dict[str, Any]) -> None:
    one_of(batch_format, "batch_format", get_args(BatchFormat))
    if concurrency and batch_format != "rows":
        raise InputError("Async and concurrent calls take rows, not frames. Drop batch_format.")
    if retries := sorted(options.keys() & _NO_RETRIES):
        raise InputError(f"askless replaces lost workers itself. Drop {' and '.join(retries)}.")


@dataclass(frozen=True)
class _Slice:
    number: int
    """The block's place in the dataset, where one block may stand twice."""
    block: Any
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start


class _Slicer:
    """Cuts a dataset's blocks into slices as they are made, without fetching any."""

    def __init__(self, dataset: Dataset) -> None:
        self._blocks = self._read(dataset)
        self._rest: _Slice | None = None

    def take(self, rows: int) -> _Slice | None:
        if not (rest := self._rest or next(filter(None, self._blocks), None)):
            return None
        cut = min(rest.start + rows, rest.stop)
        self._rest = _Slice(rest.number, rest.block, cut, rest.stop)
        return _Slice(rest.number, rest.block, rest.start, cut)

    @staticmethod
    def _read(dataset: Dataset) -> Iterator[_Slice]:
        bundles = dataset.iter_internal_ref_bundles()
        blocks = (pair for b in bundles for pair in zip(b.block_refs, b.metadata, strict=True))
        for number, (block, metadata) in enumerate(blocks):
            assert metadata.num_rows is not None, "a block that has been made has been counted"
            yield _Slice(number, block, 0, metadata.num_rows)


class _Worker:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def send(self, chunk: _Slice, loan: Loan) -> Future[Receipt]:
        call = self._actor.decide.remote(chunk.block, chunk.start, chunk.stop, loan.amount)
        future: Future[Receipt] = call.future()
        return future

    def stop(self) -> None:
        ray.kill(self._actor)


class _Decider:
    """The actor."""

    def __init__(
        self, functions: bytes, share: Share, concurrency: int | None, batch_format: BatchFormat
    ) -> None:
        self._functions, self._share = functions, share
        self._concurrency, self._batch_format = concurrency, batch_format

    @cached_property
    def _rule(self) -> Inner:
        # In `__init__`, a module that this node cannot import would pass for a death.
        return self._share.rule(*load_functions(self._functions))

    def decide(self, block: Block, start: int, stop: int, allowance: float) -> Receipt:
        rows = BlockAccessor.for_block(BlockAccessor.for_block(block).slice(start, stop))
        return perform(self._rule, lambda: self._outcome(rows), allowance)

    def _outcome(self, rows: BlockAccessor) -> Mask | Raised:
        # If Ray carried it, a check's own `RayActorError` would pass for this actor's death.
        try:
            return self._mask(rows)
        except Exception as error:
            return Raised(error)

    def _mask(self, rows: BlockAccessor) -> Mask:
        if self._batch_format != "rows":
            assert isinstance(self._rule.rule, Rule)
            return np.asarray(self._rule.rule.mask(rows.to_batch_format(self._batch_format)))
        items: Any = rows.iter_rows(public_row_format=True)
        decisions = self._rule.rule.decisions(items, concurrency=self._concurrency)
        return np.fromiter(map(bool, decisions), np.bool_)


def _select(block: Block, mask: Mask) -> Block:
    """A task of its own, which Ray can repeat after losing a node without asking anything again."""
    rows = BlockAccessor.for_block(block)
    return rows.take(np.flatnonzero(mask).tolist()) if mask.any() else rows.slice(0, 0)
