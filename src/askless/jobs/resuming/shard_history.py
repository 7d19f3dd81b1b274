"""The decisions that a journal holds for one shard."""

import zlib
from array import array
from functools import cached_property, lru_cache
from itertools import repeat

from askless.files.records.sources import Record
from askless.store.journal import Journal, PlainDecision


class ShardHistory:
    """Holds eight bytes for each decided record, and reads the decisions as they are wanted."""

    def __init__(self, journal: Journal, shard: int) -> None:
        self._run = lru_cache(maxsize=1)(journal.run)
        self._runs = array("q")
        """For each record, the number of its latest run, or 0."""
        for number, run in journal.runs(shard):
            self._runs.extend(repeat(0, run.first - len(self._runs)))
            self._runs[run.first : run.first + len(run.choices)] = array("q", [number]) * len(
                run.choices
            )

    @property
    def records(self) -> int:
        """How long the shard was at least."""
        return len(self._runs)

    def has_decided(self, index: int) -> bool:
        return index < len(self._runs) and self._runs[index] > 0

    def decision(self, index: int, record: Record, checksum: int) -> PlainDecision | None:
        """The decision at an index, if it was made for this very record."""
        if not self.has_decided(index):
            return None
        run = self._run(self._runs[index])
        before = run.checksums[index - run.first]
        if before != (checksum if before >= 0 else ~zlib.crc32(ascii(record.fields).encode())):
            return None
        return run.decisions[run.choices[index - run.first]]

    def decision_elsewhere(self, checksum: int) -> PlainDecision | None:
        """The exact decision for a record that has moved within its shard."""
        return self._exact_by_checksum.get(checksum)

    @cached_property
    def _exact_by_checksum(self) -> dict[int, PlainDecision]:
        return {
            checksum: run.decisions[choice]
            for run in map(self._run, sorted(set(self._runs) - {0}))
            for checksum, choice in zip(run.checksums, run.choices, strict=True)
            if run.decisions[choice].exact
        }
