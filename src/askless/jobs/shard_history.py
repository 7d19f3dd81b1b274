"""What a journal holds for one shard: decisions, and results bought for undecided records."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any

from askless.files.sources import Record
from askless.jobs.decisions import PlainDecision
from askless.jobs.journal import Bought, Decided, Journal
from askless.jobs.old_journal import old_checksum
from askless.runtime.cache import values


class ShardHistory:
    """Holds eight bytes for each decided record, and reads the decisions as they are wanted.

    Args:
        spans: The stretches of the journal in which the shard's lines lie.
        names: The name of each check and resource that the rule now has, by its `unit_label`.
        edited_at: Where each unit that was edited starts to count. Decisions start at the last.
    """

    def __init__(
        self,
        journal: Journal,
        shard: int,
        spans: Iterable[range],
        names: dict[str, str],
        edited_at: Mapping[str, int],
    ) -> None:
        self._journal = journal
        self._offsets = array("q")
        self._results: defaultdict[int, list[tuple[int, str, str]]] = defaultdict(list)
        self._line_at = lru_cache(maxsize=1)(self._read_line)
        last_edit = max(edited_at.values(), default=0)
        for span in spans:
            for place, line in journal.read(span.start, span.stop):
                if not isinstance(line, Decided | Bought) or line.shard != shard:
                    continue
                if isinstance(line, Decided):
                    if place.start >= last_edit:
                        self._add_decisions(line, place.start)
                elif line.unit in names and place.start >= edited_at.get(line.unit, 0):
                    for index, checksum, text in line.results:
                        self._results[index].append((checksum, names[line.unit], text))

    def __bool__(self) -> bool:
        return bool(self._offsets or self._results)

    @property
    def records(self) -> int:
        """How long the shard was at least."""
        return len(self._offsets)

    def has_decided(self, index: int) -> bool:
        return index < len(self._offsets) and self._offsets[index] >= 0

    def decision(self, index: int, record: Record, checksum: int) -> PlainDecision | None:
        """The decision at an index, if it was made for this very record."""
        if not self.has_decided(index):
            return None
        line = self._line_at(self._offsets[index])
        before = line.checksums[index - line.first]
        if before != (checksum if before >= 0 else old_checksum(record)):
            return None
        return line.decisions[line.choices[index - line.first]]

    def decision_elsewhere(self, checksum: int) -> PlainDecision | None:
        """The exact decision for a record that has moved within its shard."""
        return self._exact_by_checksum.get(checksum)

    def known(self, index: int, checksum: int) -> dict[str, Any] | None:
        """What was bought for a record that got no decision."""
        results = self._results.pop(index, ())
        return {name: values.load(text) for of, name, text in results if of == checksum} or None

    def _add_decisions(self, line: Decided, offset: int) -> None:
        end = line.first + len(line.checksums)
        self._offsets.extend(repeat(-1, line.first - len(self._offsets)))
        self._offsets[line.first : end] = array("q", [offset]) * len(line.checksums)
        for index in range(line.first, end) if self._results else ():
            self._results.pop(index, None)

    def _read_line(self, offset: int) -> Decided:
        line = self._journal.read_at(offset)
        assert isinstance(line, Decided)
        return line

    @cached_property
    def _exact_by_checksum(self) -> dict[int, PlainDecision]:
        lines = map(self._read_line, sorted(set(self._offsets) - {-1}))
        return {
            checksum: line.decisions[choice]
            for line in lines
            for checksum, choice in zip(line.checksums, line.choices, strict=True)
            if line.decisions[choice].exact
        }
