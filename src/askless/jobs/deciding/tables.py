"""Decide all of a job's records as one whole table, while they wait on disk."""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import IO

from askless.api.decider import Decider
from askless.budget.guarantee.table_limits import Integers
from askless.errors import InputError
from askless.jobs.deciding.decisions import CheckFailure, RecordDecider
from askless.jobs.deciding.streams import explained
from askless.jobs.inputs.entries import Entry
from askless.runtime.evaluation import Tagged
from askless.runtime.items import Items, check_size
from askless.store.journal import Place, PlainDecision


class _Spool(Items):
    """Items in any order, from a temporary file that has no name and that only this one writes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, array("q", [0])
        self.checksums = array("q")

    def append(self, entry: Entry) -> None:
        item, place, known = entry.portable()
        data = pickle.dumps((item, tuple(place), known))  # Classes would double the time.
        self._ends.append(self._ends[-1] + self._file.write(data))
        self.checksums.append(entry.checksum)
        check_size(len(self.checksums))

    def __len__(self) -> int:
        return len(self.checksums)

    def take(self, places: Integers) -> list[Tagged]:
        ends, file, items = self._ends, self._file, []
        for at in places.tolist():
            file.seek(ends[at])
            item, place, known = pickle.loads(file.read(ends[at + 1] - ends[at]))
            items.append(Tagged(item, Place(*place), known))
        return items


@contextmanager
def spooled(entries: Iterable[Entry]) -> Iterator[_Spool]:
    """Those that have no decision yet."""
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file)
        for entry in entries:
            if entry.decision is None:
                spool.append(entry)
        yield spool


def only_found(places: Collection[Place], entries: Iterable[Entry]) -> Generator[Entry]:
    for entry in entries:
        if entry.decision is None and entry.place in places:
            entry.decision = PlainDecision(True, {}, True, None, {}, {}, 0.0)
        if entry.decision is not None:
            yield entry


def as_whole_table(
    rule: Decider, decider: RecordDecider, read: Callable[[], Iterator[Entry]]
) -> Generator[Entry]:
    """Read the entries to decide them, and then again to give each its decision."""
    with spooled(read()) as spool, closing(decider.decide(rule, spool, whole=True)) as decisions:
        first = [next(decisions)] if spool else []  # All the calls are made before it comes.
        decided = zip(spool.checksums, chain(first, decisions), strict=False)
        for entry in read():
            if entry.decision is None:
                checksum, decision = next(decided, (None, None))
                if isinstance(decision, CheckFailure):
                    raise explained(decision, entry)
                if checksum != entry.checksum:
                    raise _changed(entry.position)
                entry.decision = decision
            yield entry
        if next(decided, None):
            raise _changed("The input")


def _changed(place: str) -> InputError:
    return InputError(f"{place} changed while the table was decided. Run again, with --resume.")
