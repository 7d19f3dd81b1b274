"""Open a job's journal, and see that what it holds still stands."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import fields
from pathlib import Path

from askless.api.inner import Inner
from askless.budget.guarantee.terms import Budget
from askless.errors import InputError
from askless.files.locks import hidden_beside
from askless.files.urls import is_url
from askless.jobs.inputs.shards import Shard
from askless.jobs.observer import JobObserver
from askless.jobs.outputs.written import shard_key
from askless.runtime.edits.fingerprints import Fingerprint, digest, edited_parts
from askless.runtime.edits.history import Code, Edits, unit_label
from askless.runtime.program import Program
from askless.store.database import StoreError, drop_stray_log
from askless.store.journal import Journal, Output
from askless.store.migrations import text_logs
from askless.store.results import Spending, Store

_INPUT = "the input"
_ON_ERROR, _WHOLE = "--on-error", "--whole"
_VERSIONS = "the versions"
_DEFAULTS = {_ON_ERROR: "raise", _WHOLE: "False"}
"""Settings that a later start may add, but not take back."""
_ONE_INPUT = "one file"
_GUARDS = " the guards"  # No check's name starts with a space.


class History:
    """What a job's earlier starts have left.

    Attributes:
        is_unfinished: Whether records were left undecided or have failed, for a later start to try.
    """

    def __init__(self, journal: Journal, settings: dict[str, str]) -> None:
        self.journal, self.settings = journal, settings
        self.is_single = settings[_INPUT] == _ONE_INPUT
        self.is_unfinished = False
        for name, before in (journal.fact("settings", dict[str, str]) or {}).items():
            if (now := settings.get(name, _DEFAULTS.get(name))) != before:
                raise InputError(
                    f"The run to resume had {name} {before}, not {now}. "
                    "Change that back, or drop --resume to start over."
                )
        gathered_spending(journal, journal.fact("cache", str))

    @property
    def records(self) -> int:
        return sum(start.records for start in self.journal.starts())

    @property
    def is_empty(self) -> bool:
        journal = self.journal
        return not (self.records or journal.has_results() or journal.spending(journal.account))

    def number(self, shard: Shard) -> int:
        """What the journal calls a shard. With other settings, it is another."""
        if is_url(shard.location) and self.journal.knows(
            old := _number(self.settings, shard.location)
        ):
            return old  # An imported journal knows a URL with its login and its signature.
        return _number(self.settings, "" if self.is_single else shard_key(shard, self.journal))

    def forget_edited(self, program: Program) -> list[str]:
        """Void what edits have changed, and name them. An edit to a paid check is refused."""
        journal, edits = self.journal, Edits(program)
        before, code = journal.fact("code", Code) or {}, {_GUARDS: _guards(program)}
        edited = [_GUARDS] if edited_parts(before.get(_GUARDS, {}), code[_GUARDS]) else []
        for unit in range(program.rule_units):
            code |= edits.code(unit)
            if changes := edits.edited_since(before, unit):
                if edits.is_costly(unit) and (self.records or journal.has_results()):
                    raise edits.refusal(changes, "the run to resume", ", and drop --resume")
                edited.append(unit_label(program.units[unit]))
        with journal.writing():
            for label in edited:
                journal.clear(journal.function(label))
                journal.forget_decisions()
            journal.set_fact("code", code)
        return edited


def gathered_spending(journal: Journal, cache: Path | str | None) -> list[Spending]:
    """All of a job's. What was written with results in a cache moves here, so the cache may go."""
    if cache and Path(cache).exists():
        with suppress(StoreError), closing(Store(Path(cache))) as store:
            journal.put(spending=store.spending(journal.account))
            store.close_account(journal.account)
    return journal.spending(journal.account)


def fixed_settings(rule: Inner, *, values: bool, is_single: bool, is_table: bool) -> dict[str, str]:
    """What must be the same at each start of a job."""
    versions = _versions(rule.program, is_lasting=True)
    settings = {"the rule": str(rule.rule), _VERSIONS: versions, "--values": str(values)}
    settings |= {limit.name: str(rule.options.get(limit.name)) for limit in fields(Budget)}
    settings[_INPUT] = _ONE_INPUT if is_single else "shards"
    # A stream would decide a table's records anew, and saved failures would become rejections.
    settings |= {_WHOLE: "True"} if is_table else {}
    return settings | ({_ON_ERROR: "unknown"} if rule.rule.on_error == "unknown" else {})


def _versions(program: Program, *, is_lasting: bool) -> str:
    units = (unit for unit in program.units[: program.rule_units] if unit.version)
    return str({e.name: e.lasting_version if is_lasting else e.version for e in units})


@contextmanager
def open_history(
    output: Path,
    settings: dict[str, str],
    rule: Inner,
    observer: JobObserver,
    *,
    resume: bool,
    is_alone: bool,
) -> Iterator[History]:
    """Keep a journal beside an output. The caller must hold the output's lock."""
    path = hidden_beside(output, "journal")
    backup = path.with_name(f"{path.name}.old")
    exists = path.exists() and path.stat().st_size > 0
    if resume and not exists and (any(output.iterdir()) if output.is_dir() else output.exists()):
        raise InputError(
            f"{output} is finished, and there is no run to resume. To replace it, drop --resume."
        )
    if exists:
        drop_stray_log(path)
    outputs = []
    if exists and not resume:
        outputs = _set_aside(path, backup)
        observer.notice(
            "Starting over, but nothing that is in the cache is bought again."
            if rule.options["cache"]
            else f"Starting over. To go on instead, stop, move {backup} to {path} and add --resume."
        )
    if exists and resume and text_logs.is_text(path):
        text_logs.import_journal(path, lambda old: _number(old, ""), rule.spent)

    with closing(Journal(path, is_alone=is_alone)) as journal:
        earlier = (journal.fact("settings", dict[str, str]) or {}).get(_VERSIONS)
        if earlier == _versions(rule.program, is_lasting=False):  # as a text journal has them
            settings = settings | {_VERSIONS: earlier}
        history = History(journal, settings)
        if edited := history.forget_edited(rule.program):
            names = ", ".join(map(str.strip, edited))
            observer.notice(f"Since an edit to {names}, each record is decided again.")
        with journal.writing():
            journal.set_fact("settings", settings)
            journal.set_fact("cache", str(rule.options["cache"] or ""))
            for each in outputs:
                journal.add_output(each)
        try:
            yield history
        except BaseException:
            if not history.is_empty:
                so_far = (
                    f"{history.records:,} decided so far"
                    if history.records
                    else "Nothing paid for is lost"
                )
                observer.notice(f"{so_far}. To go on from there, add --resume.")
            elif not journal.outputs():
                _remove(journal)
            raise
        if history.is_single and not history.is_unfinished:
            _remove(journal)
    if not history.is_unfinished:
        backup.unlink(missing_ok=True)


def _set_aside(path: Path, backup: Path) -> list[Output]:
    """Start over, in a way that can be undone. Returns what it knew of the outputs, which stay."""
    outputs = []
    with suppress(StoreError), closing(Journal(path, is_alone=True)) as old:
        outputs = old.outputs()
    size = _worth(path)
    if backup.exists() and _worth(backup) >= size:
        path.unlink()
    else:
        path.replace(backup)
    path.with_suffix(".learned").unlink(missing_ok=True)
    return outputs


def _worth(path: Path) -> float:
    """How much a journal holds, leaving it ready to move. One that cannot be read may hold any."""
    try:
        with closing(Journal(path, is_alone=True)) as journal:
            decided = sum(start.records for start in journal.starts())
            results = sum(each.results for each in journal.holdings())
            journal.set_aside()
            return decided + results
    except StoreError:
        return math.inf


def _remove(journal: Journal) -> None:
    journal.close()
    journal.path.unlink()


def _guards(program: Program) -> Fingerprint:
    """They change answers as an edit does, and the rule's text does not show them."""
    return {check.name: [digest((str(check.when), check.otherwise))] for check in program.checks}


def _number(settings: dict[str, str], location: str) -> int:
    fixed = sorted(pair for pair in settings.items() if pair[0] not in _DEFAULTS)
    return int.from_bytes(
        hashlib.blake2b(ascii((fixed, location)).encode(), digest_size=7).digest()
    )
