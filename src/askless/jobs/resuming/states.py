"""A job's state file, which loses neither spending nor learning to a kill or to another run.

Saving it after each call would be slow. So each run has a store of its spending beside it.
"""

import glob
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from askless.api.decider import save_state
from askless.api.inner import Inner
from askless.files.atomic import check_folder
from askless.files.locks import hidden_beside, holding
from askless.files.saved import read_saved
from askless.runtime.state import State
from askless.store.database import StoreError
from askless.store.migrations.text_logs import read_spent
from askless.store.results import Store

_FIRST_SAVE_RECORDS = 64
_SECONDS_BETWEEN_SAVES = 5.0
_LARGEST_SHARE_OF_TIME = 0.02


class StateFile:
    def __init__(self, path: Path, rule: Inner, *, is_alone: bool) -> None:
        self.path, self.rule = path, rule
        self._real = Path(os.path.realpath(path))
        self._last_written: tuple[int, int] | None = None
        self._load()
        own = hidden_beside(self._real, f"{secrets.token_hex(4)}.spent")
        self.unsaved = Store(own, is_alone=is_alone)

    def _load(self) -> None:
        """Whatever the rule has learned by itself is kept too."""
        old_log = hidden_beside(self._real, "spent")
        if self.path.exists():
            own, self._last_written = self.rule.state(), self._stamp()
            self.rule.rule.load(self.path)
            self.rule.absorb(own)
            self.rule.count(read_spent(old_log))
            self._count_unsaved()
        else:  # They belong to a state that was deleted.
            self._remove_stores()
        self.save(self.rule.state())  # If it cannot be written, fail before anything is paid for.
        old_log.unlink(missing_ok=True)

    def save(self, state: State) -> None:
        """Save a state of the rule, together with what other runs have saved meanwhile."""
        with holding(self.path, "saving", wait=True):
            self._write(self._with_others(state))

    def close(self, is_last: Callable[[], bool]) -> None:
        self.rule.count(self.unsaved.spending())
        self.unsaved.close()
        with holding(self.path, "saving", wait=True):
            if clears := is_last():
                self._count_unsaved()
            self._write(self._with_others(self.rule.state()))
            self.unsaved.path.unlink()
            if clears:
                self._remove_stores()

    def _stores(self, ending: str = "") -> Iterator[Path]:
        return self._real.parent.glob(f".{glob.escape(self._real.name)}.????????.spent{ending}")

    def _remove_stores(self) -> None:
        for path in self._stores("*"):
            path.unlink(missing_ok=True)

    def _count_unsaved(self) -> None:
        """What killed runs spent after their last save. A run that holds its store is alive."""
        for path in self._stores():
            with suppress(StoreError), closing(Store(path, patience=0.1)) as store:
                self.rule.count(store.spending())

    def _with_others(self, state: State) -> State:
        if not self.path.exists() or self._stamp() == self._last_written:
            return state
        self.rule.absorb(theirs := read_saved(self.path, State))
        return replace(self.rule.merged_state(state, theirs), ledger=state.ledger)

    def _write(self, state: State) -> None:
        save_state(state, self.path)
        self._last_written = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns


@contextmanager
def open_state(path: Path, rule: Inner, *, is_alone: bool) -> Iterator[StateFile]:
    """Load a state file into a rule, and save it at the end, after a failure too.

    With a cap or a budget, no other run may use the file meanwhile. `is_alone` says that
    this one has no workers.
    """
    check_folder(path)
    shared = rule.rule.max_spend is None and not rule.budget.terms
    advice = "Runs cannot share a state if one has a spending cap or an error budget. "
    with holding(path, shared=shared, advice=advice) as is_last:
        file = StateFile(path, rule, is_alone=is_alone)
        try:
            yield file
        finally:
            file.close(is_last)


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
