"""Write each decision to the journal, in the process that made it."""

from collections.abc import Callable, Iterator
from itertools import groupby
from time import perf_counter

from askless.api.inner import Inner
from askless.jobs.inputs.entries import Entry
from askless.store.journal import Journal, Run

# A record is worth a write of its own if it was slow, or if one of its calls was.
_SLOW_SECONDS, _QUICK_SECONDS = 5e-4, 2e-5
_RECORDS_IN_A_RUN = 512


class Recorder:
    """With them goes the spending so far, which covers the calls that were too quick to write.

    Attributes:
        on_written: Is told how many more decisions there are, and what they cost.
    """

    def __init__(self, journal: Journal | None, start: int, rule: Inner) -> None:
        self.journal, self._start, self._rule = journal, start, rule
        self.on_written: Callable[[int, float], None] = lambda records, cost: None
        self._waiting: list[Entry] = []
        self._last_time, self._writes = 0.0, 0

    def note(self, entry: Entry) -> None:
        self._waiting.append(entry)
        took = (now := perf_counter()) - self._last_time
        if len(self._waiting) == _RECORDS_IN_A_RUN or (
            took > _QUICK_SECONDS and (took > _SLOW_SECONDS or self._rule.writes > self._writes)
        ):
            self.flush()
            now = perf_counter()
        self._last_time = now

    def count(self, entry: Entry) -> None:
        """For a decision that is not to be journalled."""
        self.on_written(1, entry.decision.cost if entry.decision else 0.0)

    def flush(self) -> None:
        entries, self._waiting = self._waiting, []
        if not entries:
            return
        self._writes = self._rule.writes
        if self.journal:
            with self.journal.writing():
                self._rule.write_spending()
                for run in _stretches(entries):
                    shard = run[0].shard.task.number
                    self.journal.add_run(shard, self._start, _run(run))
        else:
            self._rule.write_spending()
        self.on_written(
            len(entries), sum([each.decision.cost for each in entries if each.decision])
        )

    def set_aside(self, cost: float) -> None:
        """Count a record that has failed. It is not journalled, so that it is asked again."""
        self.flush()
        self._rule.write_spending(cost)
        self.on_written(1, cost)


def _stretches(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Those of consecutive records, within one shard."""
    if entries[-1].index - entries[0].index == len(entries) - 1:
        yield entries
        return
    for _, run in groupby(enumerate(entries), key=lambda pair: pair[1].index - pair[0]):
        yield [entry for _, entry in run]


def _run(entries: list[Entry]) -> Run:
    decisions = {id(entry.decision): entry.decision for entry in entries if entry.decision}
    choices = {key: number for number, key in enumerate(decisions)}
    return Run(
        entries[0].index,
        [entry.checksum for entry in entries],
        [choices[id(entry.decision)] for entry in entries],
        list(decisions.values()),
    )
