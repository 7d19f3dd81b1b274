"""A job's state file, which loses neither spending nor learning to a kill or to another run."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from askless.api.rule import Rule, engine_of, merged_state, save_state
from askless.files.atomic import check_folder
from askless.files.locks import hidden_beside, holding, one_at_a_time
from askless.files.saved import read_saved
from askless.jobs.log import Log
from askless.runtime.state import Amount, Counted, State, Tally

_FIRST_SAVE_RECORDS = 64
_SECONDS_BETWEEN_SAVES = 5.0
_LARGEST_SHARE_OF_TIME = 0.02


class Spending(NamedTuple):
    """All that one copy of a rule has spent on one check or resource so far."""

    copy: str
    name: str
    money: Amount
    seconds: Amount


def open_spending(state: Path) -> Log[Spending]:
    """Saving the state after each call would be slow, so spending is logged beside it."""
    return Log(hidden_beside(Path(os.path.realpath(state)), "spent"), Spending)


class StateFile:
    def __init__(self, path: Path, spending: Log[Spending], rule: Rule) -> None:
        self.path, self._spending, self.rule = path, spending, rule
        self._last_written: tuple[int, int] | None = None

    def load(self) -> None:
        """Whatever the rule has learned by itself is kept too."""
        own = engine_of(self.rule).state()
        if self.path.exists():
            self._last_written = self._stamp()
            engine_of(self.rule.load(self.path)).absorb(own)
            self.add_lost_spending()
        else:
            self._spending.truncate(0)
            self.save(own)  # If it cannot be written, fail before anything is paid for.

    def add_lost_spending(self) -> None:
        """Count what killed runs and workers spent after their last save."""
        engine = engine_of(self.rule)
        state, totals = engine.state(), {}
        state.tallies = deepcopy(state.tallies)  # The engine must see them as new.
        for _, line in self._spending.read():
            if line:
                totals[line.copy, line.name] = line
        for line in totals.values():
            tally = state.tallies.setdefault(line.copy, Tally())
            if line.name in tally.units or not (tally.retired.money or tally.retired.seconds):
                counted = tally.units.setdefault(line.name, Counted())
                counted.money = max(counted.money, line.money)
                counted.seconds = max(counted.seconds, line.seconds)
        engine.absorb(state)

    def save(self, state: State) -> None:
        """Save a state of the rule, together with what other runs have saved meanwhile."""
        with one_at_a_time(self.path.absolute().parent):
            if self.path.exists() and self._stamp() != self._last_written:
                engine_of(self.rule).absorb(theirs := read_saved(self.path, State))
                state = replace(merged_state(self.rule, state, theirs), ledger=state.ledger)
            save_state(state, self.path)
            self._last_written = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns


@contextmanager
def open_state(path: Path, rule: Rule) -> Iterator[StateFile]:
    """Load a state file into a rule, and save it at the end, after a failure too.

    With a cap or a budget, no other run may use the file meanwhile.
    """
    check_folder(path)
    shared = rule.max_spend is None and engine_of(rule).policy.auditor is None
    advice = "Runs cannot share a state if one has a spending cap or an error budget. "
    with (
        holding(path, shared=shared, advice=advice) as is_alone,
        closing(open_spending(path)) as spending,
    ):
        file, is_saved = StateFile(path, spending, rule), False
        try:
            file.load()
            try:
                yield file
            finally:
                file.add_lost_spending()
                file.save(engine_of(file.rule).state())
                is_saved = True
        finally:
            if (is_saved or not spending.size) and is_alone():
                spending.close()
                spending.path.unlink(missing_ok=True)


class Checkpoints:
    """Calls `save` whenever the records have doubled, and every few seconds if it is quick."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._records, self._due_records = 0, _FIRST_SAVE_RECORDS
        self._due_time = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def count(self, records: int) -> None:
        self._records += records
        if self._records >= self._due_records or time.monotonic() > self._due_time:
            start = time.monotonic()
            self._save()
            took = time.monotonic() - start
            self._due_records = 2 * self._records
            self._due_time = start + max(_SECONDS_BETWEEN_SAVES, took / _LARGEST_SHARE_OF_TIME)
