"""A job's state file, which loses neither spending nor learning to a kill or to another run.

Saving it after each call would be slow. So it names the stores that have a run's spending.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from askless.api.inner import Inner
from askless.api.rule import save_state
from askless.files.atomic import check_folder
from askless.files.locks import hidden_beside, holding
from askless.files.saved import read_saved
from askless.runtime.state import State
from askless.store.database import StoreError
from askless.store.journal import Journal
from askless.store.migrations.text_logs import read_spent
from askless.store.results import Store

_FIRST_SAVE_RECORDS = 64
_SECONDS_BETWEEN_SAVES = 5.0
_LARGEST_SHARE_OF_TIME = 0.02


class StateFile:
    def __init__(self, path: Path, rule: Inner) -> None:
        self.path, self.rule = path, rule
        self._accounts: dict[str, list[str]] = {}
        self._own: str | None = None
        self._last_written: tuple[int, int] | None = None

    def load(self) -> None:
        """Whatever the rule has learned by itself is kept too."""
        old_log = hidden_beside(Path(os.path.realpath(self.path)), "spent")
        if self.path.exists():
            own, self._last_written = self.rule.state(), self._stamp()
            self._accounts = read_saved(self.path, State).accounts
            self.rule.rule.load(self.path)
            self.rule.absorb(own)
            self.rule.count(read_spent(old_log))
            self._count_unsaved()
        self.save(self.rule.state())  # If it cannot be written, fail before anything is paid for.
        old_log.unlink(missing_ok=True)

    def open_account(self, journal: Journal) -> None:
        self._own, cache = journal.account, self.rule.options["cache"]
        self._accounts[self._own] = [str(path.absolute()) for path in (journal.path, cache) if path]
        self.save(self.rule.state())

    def save(self, state: State) -> None:
        """Save a state of the rule, together with what other runs have saved meanwhile."""
        with holding(self.path, "saving", wait=True):
            self._write(self._with_others(state))

    def close(self, is_alone: Callable[[], bool]) -> None:
        """With no other run left, every account is settled."""
        with holding(self.path, "saving", wait=True):
            self._with_others(self.rule.state())
            self._accounts.pop(self._own or "", None)
            if is_alone():
                self._count_unsaved()
                for stores in self._accounts.values():
                    if stores[0].endswith(".spent"):
                        Path(stores[0]).unlink(missing_ok=True)
                self._accounts = {}
            self._write(self.rule.state())

    def _count_unsaved(self) -> None:
        """What killed runs spent after their last save. A run that holds its store is alive."""
        for account, stores in self._accounts.items():
            for path in filter(Path.exists, map(Path, stores)):
                with suppress(StoreError), closing(Store(path, patience=0.1)) as store:
                    self.rule.count(store.spending(account))

    def _with_others(self, state: State) -> State:
        if not self.path.exists() or self._stamp() == self._last_written:
            return state
        self.rule.absorb(theirs := read_saved(self.path, State))
        own = {name: stores for name, stores in self._accounts.items() if name == self._own}
        self._accounts = theirs.accounts | own
        return replace(self.rule.merged_state(state, theirs), ledger=state.ledger)

    def _write(self, state: State) -> None:
        save_state(replace(state, accounts=self._accounts), self.path)
        self._last_written = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_mtime_ns


@contextmanager
def open_state(path: Path, rule: Inner) -> Iterator[StateFile]:
    """Load a state file into a rule, and save it at the end, after a failure too.

    With a cap or a budget, no other run may use the file meanwhile.
    """
    check_folder(path)
    shared = rule.rule.max_spend is None and not rule.budget.terms
    advice = "Runs cannot share a state if one has a spending cap or an error budget. "
    with holding(path, shared=shared, advice=advice) as is_alone:
        file = StateFile(path, rule)
        file.load()
        try:
            yield file
        finally:
            file.close(is_alone)


@contextmanager
def spending_store(state: Path, *, is_alone: bool) -> Iterator[Journal]:
    """For a run that has no journal, because it writes to a pipe."""
    path = hidden_beside(state, f"{os.getpid()}.{time.time_ns()}.spent")
    try:
        with closing(Journal(path, is_alone=is_alone)) as journal:
            yield journal
    finally:
        path.unlink(missing_ok=True)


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
