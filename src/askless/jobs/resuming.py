"""Open a job's journal, and sum up what its earlier starts have decided and spent."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import fields
from pathlib import Path

import msgspec

from askless.api.rule import Rule, engine_of, options_of
from askless.budget.terms import Budget
from askless.errors import InputError
from askless.files.atomic import atomic_path
from askless.files.locks import hidden_beside
from askless.files.saved import parse_saved
from askless.files.urls import is_url
from askless.jobs import old_journal
from askless.jobs.journal import (
    LABEL,
    VERSION,
    Bought,
    Decided,
    Finished,
    Journal,
    Started,
    Table,
    open_journal,
)
from askless.jobs.log import framed
from askless.jobs.observer import JobObserver
from askless.jobs.shards import Shard
from askless.reports.wording import money

_INPUT, _ON_ERROR = "the input", "--on-error"
_ONE_INPUT = "one file"


class _Label(msgspec.Struct, tag_field="format", tag="askless-journal"):
    version: int


class History:
    """What a journal holds.

    Attributes:
        starts: How many of the job's starts may have released answers.
        seed: That of a whole table which was begun, and not finished.
        records: How many decisions it has.
        spans: For each shard, a stretch of the file that holds all its lines.
        damaged: The numbers of the lines that cannot be read.
        is_needed: Whether the journal must outlive a run that ends normally.
    """

    def __init__(self, journal: Journal, settings: dict[str, str]) -> None:
        self.journal, self.settings = journal, settings
        self.is_single = settings[_INPUT] == _ONE_INPUT
        self.is_needed = not self.is_single
        self.read()

    @property
    def learned_path(self) -> Path:
        """Where a job that has no state file keeps what it learns."""
        return self.journal.path.with_suffix(".learned")

    def read(self) -> None:
        self.starts = self.records = self.results = 0
        self.spent = 0.0
        self.spans: dict[int, range] = {}
        self.finished: dict[int, Finished] = {}
        self.damaged: list[int] = []
        self.seed: int | None = None
        end, open_table, has_released = len(LABEL), None, False
        for number, (place, line) in enumerate(self.journal.read(len(LABEL)), start=2):
            end = place.stop
            if isinstance(line, Decided | Bought):
                self._add(line, place)
                if isinstance(line, Decided) and not has_released:
                    self.starts, self.seed, has_released = self.starts + 1, None, True
            elif isinstance(line, Finished):
                self.finished[line.shard] = line
            elif isinstance(line, Started):
                self._refuse_changes(line.settings)
                self.spent, self.seed, has_released = max(self.spent, line.spent), line.seed, False
            elif isinstance(line, Table):
                open_table = None if line.is_complete else place.start
            else:
                self.damaged.append(number)
                has_released = False  # It may have been a start, with its share of the risk.
        # A line may have been cut off, and part of a whole table's answers carries no guarantee.
        self.journal.truncate(open_table or end)
        if open_table:
            self.read()

    def number(self, shard: Shard) -> int:
        """What the journal calls a shard. With other settings, it is another."""
        if self.is_single or is_url(shard.location):
            return _number(self.settings, "" if self.is_single else shard.location)
        return _number(self.settings, os.path.relpath(shard.location, self.journal.path.parent))

    def _add(self, line: Decided | Bought, place: range) -> None:
        self.spent += line.spent
        if isinstance(line, Decided):
            self.records += len(line.checksums)
        else:
            self.results += len(line.results)
        self.spans[line.shard] = range(self.spans.get(line.shard, place).start, place.stop)

    def _refuse_changes(self, earlier: dict[str, str]) -> None:
        for name, before in earlier.items():
            if (now := self.settings.get(name, "raise")) != before:
                raise InputError(
                    f"The run to resume had {name} {before}, not {now}. "
                    "Change that back, or drop --resume to start over."
                )


def fixed_settings(rule: Rule, *, values: bool, is_single: bool) -> dict[str, str]:
    """What must be the same at each start of a job."""
    program = engine_of(rule).program
    versions = {
        unit.name: unit.version for unit in program.units[: program.rule_units] if unit.version
    }
    settings = {"the rule": str(rule), "the versions": str(versions), "--values": str(values)}
    settings |= {limit.name: str(options_of(rule)[limit.name]) for limit in fields(Budget)}
    settings[_INPUT] = _ONE_INPUT if is_single else "shards"
    # on_error may become "unknown" but not go back, or saved failures would become rejections.
    return settings | ({_ON_ERROR: "unknown"} if rule.on_error == "unknown" else {})


@contextmanager
def open_history(
    output: Path, settings: dict[str, str], observer: JobObserver, *, resume: bool
) -> Iterator[History]:
    """Keep a journal beside an output. The caller must hold the output's lock."""
    path = hidden_beside(output, "journal")
    backup = path.with_name(f"{path.name}.old")
    if (
        resume
        and not path.exists()
        and (any(output.iterdir()) if output.is_dir() else output.exists())
    ):
        raise InputError(
            f"{output} is finished, and there is no run to resume. To replace it, drop --resume."
        )
    if not (resume and path.exists() and path.stat().st_size):
        _start_over(path, backup, observer)
    elif _version(path) == 1:
        as_single = {_INPUT: _ONE_INPUT}
        old_journal.migrate(path, _number(settings | as_single, ""), lambda old: old | as_single)

    with closing(open_journal(path)) as journal:
        history = History(journal, settings)
        _tell_of(history, observer)
        try:
            yield history
        except BaseException:
            history.read()
            if history.records or history.results:
                observer.notice(
                    f"{history.records:,} decided so far. To go on from there, add --resume."
                )
            else:
                _remove(history)
            raise
        if history.is_needed:
            with suppress(OSError):  # The disk may be full, and the long journal does as well.
                _drop_used_results(history)
        else:
            _remove(history)
    backup.unlink(missing_ok=True)


def _start_over(path: Path, backup: Path, observer: JobObserver) -> None:
    if path.exists() and path.stat().st_size:
        if not backup.exists() or backup.stat().st_size < path.stat().st_size:
            shutil.copyfile(path, backup)
        observer.notice(
            f"Starting over. To go on instead, stop, move {backup} to {path} and add --resume."
        )
    path.with_suffix(".learned").unlink(missing_ok=True)
    path.write_bytes(LABEL)


def _version(path: Path) -> int:
    with path.open("rb") as file:
        first = file.readline()
        is_label_damaged = not first.startswith(LABEL.rpartition(b":")[0])
        if is_label_damaged and b' ["started",' in first + file.readline():
            return VERSION
    version = parse_saved(first, _Label, path, VERSION).version
    if version != 1 and first != LABEL:
        raise InputError(f"{path} was edited, or is from a newer askless. Restore it, or upgrade.")
    return version


def _tell_of(history: History, observer: JobObserver) -> None:
    if damaged := history.damaged:
        more = f" and {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
        observer.warning(
            f"{history.journal.path} is damaged at line {damaged[0]:,}{more}. Any decisions there "
            f"are lost, and will be made again. The other {history.records:,} are kept."
        )
    if history.records or history.results:
        observer.notice(
            f"Resuming after {history.records:,} records, with {money(history.spent)} spent."
        )


def _drop_used_results(history: History) -> None:
    """Results can be large, and those of a finished shard are of no more use."""
    history.read()
    if not history.results:
        return
    with atomic_path(history.journal.path) as draft, draft.open("wb") as file:
        file.write(LABEL)
        for _, line in history.journal.read(len(LABEL)):
            if isinstance(line, Bought) and line.shard in history.finished:
                line.results = []
            file.write(framed(line) if line else b"damaged\n")


def _remove(history: History) -> None:
    history.journal.close()
    history.journal.path.unlink()
    history.learned_path.unlink(missing_ok=True)


def _number(settings: dict[str, str], location: str) -> int:
    fixed = sorted(pair for pair in settings.items() if pair[0] != _ON_ERROR)
    return int.from_bytes(
        hashlib.blake2b(ascii((fixed, location)).encode(), digest_size=7).digest()
    )
