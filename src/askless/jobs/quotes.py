"""What a job's one question would cost on all its records, worked out before any call."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from askless.api.decider import Decider
from askless.api.inner import Inner
from askless.errors import InputError
from askless.files.options import ReadOptions
from askless.files.records.sources import Fields
from askless.jobs.inputs.shards import Shard, find_shards
from askless.runtime.cache import ResultCache

_GLANCE = 50  # records of each shard


class Quote(NamedTuple):
    """It leaves out what the cache has, and counts identical prompts once."""

    calls: int
    cost: float
    may_overrun: bool
    is_pending: bool


def quote(
    decider: Decider, inputs: Sequence[str], reading: ReadOptions, cache: Path, *, in_full: bool
) -> Quote | None:
    """Refuses a shard none of whose first records fit the question. A pipe gets no quote."""
    shards, program = find_shards(inputs, reading).shards, Inner(decider).program
    question = program.units[0]
    assert question.key is not None
    if any(shard.is_stream for shard in shards):
        return None
    for shard in shards:
        faults = [_fault(question.key, item) for item in islice(_items(shard), _GLANCE)]
        if faults and all(faults):
            raise InputError(f"{shard}: {faults[0]}")
    if not (in_full and question.price_of):
        return None
    results, prices = ResultCache(cache, program), dict[bytes, float]()
    for item in (item for shard in shards for item in _items(shard)):
        if isinstance(key := results.keys(item)[0], bytes) and not results.get(key):
            prices[key] = question.price_of(item)
    is_pending = question.name in results.store.pending()
    results.store.close()
    return Quote(
        len(prices),
        sum(prices.values()),
        question.service.may_overrun,
        is_pending,
    )


def _items(shard: Shard) -> Iterator[Fields]:
    return (record.fields for record in shard.open().records if not record.unread)


def _fault(key: Callable[[Fields], object], item: Fields) -> InputError | None:
    try:
        key(item)
    except InputError as error:
        return error
    return None
