"""Decide all of a job's records as one whole table, while they wait on disk."""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import IO, Any

from askless.api.rule import Rule
from askless.errors import InputError
from askless.jobs.deciding.decisions import CheckFailure, RecordDecider
from askless.jobs.deciding.streams import explained
from askless.jobs.inputs.entries import Entry
from askless.jobs.resuming.recording import Recorder
from askless.runtime.evaluation import Tagged
from askless.runtime.items import MAX_ITEMS, too_many_items


class _Spool(Sequence[Tagged]):
    """Items in any order, from a temporary file that has no name and that only this one writes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, array("q", [0])
        self.checksums = array("q")

    def append(self, entry: Entry) -> None:
        if len(self) == MAX_ITEMS:
            raise too_many_items()
        # With the same seed, a restart then retraces the rounds that were paid for. Were the
        # results known at once, it would need new audits, which earlier ones cannot stand in for.
        item = entry.portable()._replace(known=None)
        self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(item)))
        self.checksums.append(entry.checksum)

    def __len__(self) -> int:
        return len(self.checksums)

    def __getitem__(self, index: Any) -> Any:
        start, end = self._ends[index], self._ends[index + 1]
        self._file.seek(start)
        return pickle.loads(self._file.read(end - start))


def as_whole_table(
    rule: Rule, decider: RecordDecider, recorder: Recorder, read: Callable[[], Iterator[Entry]]
) -> Generator[Entry]:
    """Read the entries to decide them, and then again to give each its decision."""
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file)
        for entry in read():
            if entry.decision is None:
                spool.append(entry)
        with closing(decider.decide(rule, spool, whole=True)) as decisions:
            first = [next(decisions)] if spool else []  # All the calls are made before it comes.
            decided = zip(spool.checksums, chain(first, decisions), strict=False)
            recorder.writes_drafts = True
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
    recorder.confirm_drafts()


def _changed(place: str) -> InputError:
    return InputError(f"{place} changed while the table was decided. Run again, with --resume.")
