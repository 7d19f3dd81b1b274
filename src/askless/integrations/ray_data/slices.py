"""Runs of a Ray Dataset's rows, which the caller's process hands out and never fetches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.data import Dataset
from ray.data.block import BlockAccessor

from askless.budget.guarantee.table_limits import Integers


@dataclass(frozen=True)
class Slice:
    number: int
    """The block's place in the dataset, where one block may stand twice."""
    block: Any
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def read(self) -> BlockAccessor:
        whole = BlockAccessor.for_block(ray.get(self.block))
        return BlockAccessor.for_block(whole.slice(self.start, self.stop))

    def take(self, places: Integers) -> list[Any]:
        if not len(places):
            return []
        rows = BlockAccessor.for_block(self.read().take(places.tolist()))
        return [*rows.iter_rows(public_row_format=True)]


class Slicer:
    """Cuts a dataset's blocks into slices as they are made."""

    def __init__(self, dataset: Dataset) -> None:
        self._blocks = self._read(dataset)
        self._rest: Slice | None = None

    def take(self, rows: int) -> Slice | None:
        if not (rest := self._rest or next(filter(None, self._blocks), None)):
            return None
        cut = min(rest.start + rows, rest.stop)
        self._rest = replace(rest, start=cut)
        return replace(rest, stop=cut)

    @staticmethod
    def _read(dataset: Dataset) -> Iterator[Slice]:
        bundles = dataset.iter_internal_ref_bundles()
        blocks = (pair for b in bundles for pair in zip(b.block_refs, b.metadata, strict=True))
        for number, (block, metadata) in enumerate(blocks):
            assert metadata.num_rows is not None, "a block that has been made has been counted"
            yield Slice(number, block, 0, metadata.num_rows)
