"""Open a job's journal, and sum up what its earlier starts have decided and spent."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

import msgspec
from msgspec.structs import replace

from askless.api.rule import Rule, engine_of, options_of
from askless.budget.terms import Budget
from askless.errors import InputError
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
    Wrote,
    open_journal,
)
from askless.jobs.log import framed
from askless.jobs.observer import JobObserver
from askless.jobs.shards import Shard
from askless.jobs.written import shard_key
from askless.redaction import PRIVATE
from askless.reports.wording import money
from askless.runtime.edits.fingerprints import Fingerprint, digest, edited_parts
from askless.runtime.edits.history import Code, Edits, unit_label
from askless.runtime.program import Program

_INPUT, _ON_ERROR = "the input", "--on-error"
_ONE_INPUT = "one file"
_GUARDS = " the guards"  # No check's name starts with a space.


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
        edited_at: For each unit that was edited between starts, where its results start to hold.
        wrote: The latest line about each output.
        is_cut_short: Whether the cap has left records undecided.
    """

    def __init__(self, journal: Journal, settings: dict[str, str]) -> None:
        self.journal, self.settings = journal, settings
        self.is_single = settings[_INPUT] == _ONE_INPUT
        self.is_cut_short = False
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
        self.edited_at: dict[str, int] = {}
        self.wrote: dict[str, Wrote] = {}
        self._code: Code = {}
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
                self._note_edits(line, place.start)
            elif isinstance(line, Wrote):
                self.wrote[line.path] = line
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
        if is_url(shard.location) and (old := _number(self.settings, shard.location)) in self.spans:
            return old  # An older journal knows a URL with its login and its signature.
        return _number(self.settings, "" if self.is_single else shard_key(shard, self.journal))

    def compare(self, program: Program) -> None:
        """Find what was edited since the last start, and refuse if that had been paid for."""
        edits, code, edited = Edits(program), {_GUARDS: _guards(program)}, []
        if edited_parts(self._code.get(_GUARDS, {}), code[_GUARDS]):
            edited.append(_GUARDS)
        for unit in range(program.rule_units):
            code |= edits.code(unit)
            if changes := edits.edited_since(self._code, unit):
                if edits.is_costly(unit) and (self.records or self.results):
                    raise edits.refusal(changes, "the run to resume", ", and drop --resume")
                edited.append(unit_label(program.units[unit]))
        self._start = Started(self.settings, 0.0, None, code, edited)

    def begin(self, spent: float, seed: int | None) -> None:
        """Write this start's first line."""
        self._note_edits(self._start, self.journal.size)
        self.journal.append(replace(self._start, spent=spent, seed=seed))

    @property
    def edited(self) -> list[str]:
        return self._start.edited

    def _note_edits(self, start: Started, offset: int) -> None:
        self._code = start.code
        if start.edited:
            self.edited_at |= dict.fromkeys(start.edited, offset)
            self.finished.clear()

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
    output: Path, settings: dict[str, str], program: Program, observer: JobObserver, *, resume: bool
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
        history.compare(program)
        _tell_of(history, observer)
        try:
            yield history
        except BaseException:
            history.read()
            if history.records or history.results:
                observer.notice(
                    f"{history.records:,} decided so far. To go on from there, add --resume."
                )
            elif not history.wrote:
                _remove(history)
            raise
        if history.is_single and not history.is_cut_short:
            _remove(history)
    if not history.is_cut_short:
        backup.unlink(missing_ok=True)


def _start_over(path: Path, backup: Path, observer: JobObserver) -> None:
    wrote = {}
    if path.exists() and path.stat().st_size:
        with closing(open_journal(path)) as old:  # The outputs are still there.
            wrote = {line.path: line for _, line in old.read() if isinstance(line, Wrote)}
        if not backup.exists() or backup.stat().st_size < path.stat().st_size:
            path.chmod(PRIVATE)
            path.replace(backup)
        observer.notice(
            f"Starting over. To go on instead, stop, move {backup} to {path} and add --resume."
        )
    path.with_suffix(".learned").unlink(missing_ok=True)
    path.unlink(missing_ok=True)
    with closing(open_journal(path)) as new:
        new.write(LABEL + b"".join(map(framed, wrote.values())))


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
        if history.edited:
            names = ", ".join(map(str.strip, history.edited))
            observer.notice(f"Since an edit to {names}, each record is decided again.")


def _guards(program: Program) -> Fingerprint:
    """They change answers as an edit does, and the rule's text does not show them."""
    return {check.name: [digest((str(check.when), check.otherwise))] for check in program.checks}


def _remove(history: History) -> None:
    history.journal.close()
    history.journal.path.unlink()
    history.learned_path.unlink(missing_ok=True)


def _number(settings: dict[str, str], location: str) -> int:
    fixed = sorted(pair for pair in settings.items() if pair[0] != _ON_ERROR)
    return int.from_bytes(
        hashlib.blake2b(ascii((fixed, location)).encode(), digest_size=7).digest()
    )
