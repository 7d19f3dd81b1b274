"""What a job's one question would cost on all its records, worked out before any call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from askless.api.decider import Decider
from askless.api.inner import Inner
from askless.errors import InputError, warn
from askless.files.options import ReadOptions
from askless.files.records.sources import Fields
from askless.jobs.inputs.shards import Shard, find_shards
from askless.runtime.cache import ResultCache
from askless.runtime.services import Service

_GLANCE = 50  # records of each shard


class Quote(NamedTuple):
    """It leaves out what the cache has, and counts identical prompts once."""

    calls: int
    cost: float
    service: Service
    is_pending: bool = False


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
        first = [*islice(_items(shard), _GLANCE)]
        try:
            keys = fitting(question.key, first)
        except InputError as error:
            raise InputError(f"{shard}: {error}") from None
        if len(keys) > 1 and keys.count(keys[0]) == len(keys):
            warn(f"{shard}: its first records all give the same prompt, as blank columns would.")
    if not (in_full and question.price_of):
        return None
    results, prices = ResultCache(cache, program), dict[bytes, float]()
    for item in (item for shard in shards for item in _items(shard)):
        if isinstance(key := results.keys(item)[0], bytes) and not results.get(key):
            prices[key] = question.price_of(item)
    is_pending = question.name in results.store.pending()
    results.store.close()
    return Quote(len(prices), sum(prices.values()), question.service, is_pending)


def _items(shard: Shard) -> Iterator[Fields]:
    return (record.fields for record in shard.open().records if not record.unread)


def fitting(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Its results for those of some items that fit a prompt. It is an error if none does."""
    results, faults = [], []
    for item in items:
        try:
            results.append(function(item))
        except InputError as error:
            faults.append(error)
    if faults and not results:
        raise faults[0]
    return results
