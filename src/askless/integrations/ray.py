"""Filters or labels a Ray Dataset.

`map_batches` would retry a task unseen, and so let answers that were thrown away earn budget.
Here the caller's process hands out slices of blocks, and takes one result for each.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import groupby
from typing import Any, get_args

import numpy as np

from askless import InputError, Labeller, Rule
from askless.api.inner import Inner
from askless.errors import require
from askless.options import one_of
from askless.options import whole as whole_number
from askless.runtime.labels import of_one_type
from askless.tables.distributed.exceptions import Raised
from askless.workers.pool import WorkerPool

require("ray.data", "ray")

import pyarrow as pa  # noqa: E402
import ray  # noqa: E402
from ray.data import Dataset  # noqa: E402
from ray.data.block import Block, BlockAccessor  # noqa: E402

from askless.integrations.ray_data.actors import LOST, Actors, BatchFormat, Mask  # noqa: E402
from askless.integrations.ray_data.slices import Slice, Slicer  # noqa: E402
from askless.integrations.ray_data.tables import decide_whole  # noqa: E402

_MAX_ROWS = 1 << 20


def filter_dataset(
    rule: Rule,
    dataset: Dataset,
    *,
    whole: bool = False,
    workers: int | None = None,
    concurrency: int | None = None,
    batch_format: BatchFormat = "rows",
    **actor_options: Any,
) -> Dataset:
    """The rows whose answer is true, unchanged. It runs now, and `rule` learns from the workers.

    Args:
        whole: Decide the dataset as one whole table, which saves far more under an error budget.
        workers: How many actors decide rows. One for each CPU of the cluster by default.
        concurrency: How many calls each worker has running at once. 16 for an async rule.
        batch_format: What a batch check gets: a list of `"rows"`, each a dict, or a `"pyarrow"`
            or `"pandas"` frame. Any other check gets one row.
        actor_options: Ray's options for each worker, such as `num_gpus=1`.
    """
    inner = _checked("filter_dataset", Rule, rule, dataset)
    concurrency, is_table = inner.concurrency(concurrency), whole and inner.is_table(whole)
    one_of(batch_format, "batch_format", get_args(BatchFormat))
    if (concurrency or is_table) and batch_format != "rows":
        cause = "A whole table takes" if is_table else "Async and concurrent calls take"
        raise InputError(f"{cause} rows, not frames. Drop batch_format.")
    actors = Actors(inner, _count(workers), concurrency, actor_options, batch_format)
    if is_table:
        return _result(inner, dataset, lambda: decide_whole(actors, dataset, lambda _: _kept))
    return _result(inner, dataset, lambda: _filter_stream(actors, dataset))


def label_dataset(
    labeller: Labeller,
    dataset: Dataset,
    *,
    column: str = "label",
    workers: int | None = None,
    concurrency: int | None = None,
    **actor_options: Any,
) -> Dataset:
    """Every row with its label in a new column. It runs now, as one whole table.

    Args:
        column: That column's name.
        workers, concurrency, actor_options: As for `filter_dataset`.
    """
    inner = _checked("label_dataset", Labeller, labeller, dataset)
    actors = Actors(inner, _count(workers), inner.concurrency(concurrency), actor_options)
    dataset = dataset.materialize()
    if column in (dataset.columns() or ()):
        raise InputError(f'The dataset already has a column "{column}". Give another column=.')

    def output(labels: list[Any]) -> Callable[[Slice, list[Any]], Block]:
        cells = of_one_type(labels)
        field = pa.field(column, pa.array(cells).type)
        return partial(_labelled, field, dict(zip(labels, cells, strict=True)))

    return _result(inner, dataset, lambda: decide_whole(actors, dataset, output))


def _checked(function: str, kind: type, rule: Any, dataset: object) -> Inner:
    if not isinstance(rule, kind) or not isinstance(dataset, Dataset):
        kinds = f"{type(rule).__name__} and {type(dataset).__name__}"
        raise TypeError(f"{function} takes a {kind.__name__} and then a Ray Dataset, not {kinds}.")
    return Inner(rule)  # type: ignore[arg-type]


def _count(workers: int | None) -> int:
    cpus = max(int(ray.cluster_resources().get("CPU", 0)), 1) if workers is None else workers
    return whole_number(cpus, "workers")


def _result(inner: Inner, dataset: Dataset, run: Callable[[], list[Any]]) -> Dataset:
    """From the blocks that a run gives, unless the cap has left rows undecided."""
    before, blocks, after = inner.rule.report(), run(), inner.rule.report()
    result = ray.data.from_arrow_refs(blocks) if blocks else dataset.limit(0)
    if (undecided := after.undecided - before.undecided) and inner.rule.on_cap == "raise":
        raise inner.cap_error(after.items - before.items - undecided, result)
    return result


def _filter_stream(actors: Actors, dataset: Dataset) -> list[Any]:
    sizes = actors.rule.fewest_items(actors.concurrency), _MAX_ROWS
    pool = WorkerPool[Slice](actors.rule, actors.count, actors.start, LOST, sizes)
    # A task of its own, which Ray can repeat after losing a node without asking anything again.
    select = ray.remote(_select)
    with closing(pool.run(Slicer(dataset).take)) as masks:
        return [
            select.remote(block, np.concatenate([_unless_raised(mask) for _, mask in parts]))
            for (_, block), parts in groupby(masks, lambda part: (part[0].number, part[0].block))
        ]


def _unless_raised(result: Mask | Raised) -> Mask:
    if isinstance(result, Raised):
        raise result.error()
    return result


def _select(block: Block, mask: Mask) -> Block:
    rows = BlockAccessor.for_block(block)
    return rows.take(np.flatnonzero(mask).tolist()) if mask.any() else rows.slice(0, 0)


def _kept(rows: Slice, answers: list[bool | None]) -> Block:
    return _select(rows.read().to_block(), np.array(answers, bool))


def _labelled(field: Any, cells: dict[Any, Any], rows: Slice, labels: list[Any]) -> Block:
    column = pa.array(map(cells.get, labels), field.type)
    return rows.read().to_arrow().append_column(field, column)
