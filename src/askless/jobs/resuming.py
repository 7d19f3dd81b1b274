"""Resume a job: take earlier decisions from its journal, and decide only the other records."""

import shutil
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path

from askless.api.rule import Rule, engine_of, options_of, restore
from askless.budget.shares import divide, parts_for_start
from askless.budget.terms import Budget
from askless.errors import InputError
from askless.files.atomic import check_folder
from askless.files.records import Record, Source
from askless.jobs.journal import Journal, JournalEntry, JournalHeader
from askless.jobs.observer import JobObserver
from askless.jobs.records import DecidedRecords
from askless.reports.views import figure


class JobHistory:
    """What earlier starts of a job have decided and spent, and the journal that this one adds to.

    Attributes:
        records: How many decisions the journal holds.
        spent: The total before this start.
        rule: The rule for this start, with what is left of the cap and of the budget's risk.
    """

    def __init__(self, journal: Journal, rule: Rule, values: bool) -> None:
        self._journal = journal
        self._header = JournalHeader(1, _fixed_settings(rule, values), rule.report().spent)
        self.records, self.spent, starts = 0, 0.0, 0
        for line in journal.lines():
            if isinstance(line, JournalEntry):
                self.records += 1
                self.spent += line.decision.cost
            else:
                self._refuse_changes(line)
                starts += 1
                self.spent = max(self.spent, line.spent)
        self.spent = max(self.spent, self._header.spent)
        self.rule = self._restarted(rule, starts) if self.records else rule

    def save_spending(self) -> None:
        """Journal the true total, which includes records that were paid for but not delivered."""
        if (more := self.rule.report().spent - self._header.spent) > 0:
            with suppress(OSError):  # The disk may be full.
                self._journal.write(JournalHeader(1, self._header.subject, self.spent + more))

    def decide(self, source: Source, decide: Callable[[Source], DecidedRecords]) -> DecidedRecords:
        """Every record with its decision: read from the journal, or else made and added to it."""
        for entry in (line for line in self._journal.lines() if isinstance(line, JournalEntry)):
            record = next(source.records, None)
            if record is None or _checksum(record) != entry.checksum:
                place = record.position if record else "at its end"
                raise InputError(
                    f"{source.name}, {place}: this is not the record that was decided before. "
                    "Give the same input, or drop --resume to start over."
                )
            yield record, entry.decision

        self._journal.write(self._header)
        checksums: deque[int] = deque()

        def checksummed() -> Iterator[Record]:
            for record in source.records:
                checksums.append(_checksum(record))  # now, before a check can change it
                yield record

        capped = False  # Nothing past the spending cap is saved, since the next start may raise it.
        with closing(decide(replace(source, records=checksummed()))) as decided:
            for record, decision in decided:
                entry = JournalEntry(checksums.popleft(), decision)
                capped = capped or bool(decision.reason)
                if not capped:
                    self._journal.write(entry)
                    self.records += 1
                yield record, decision

    def _restarted(self, rule: Rule, starts: int) -> Rule:
        uncounted = self.spent - self._header.spent  # A loaded state may have counted some.
        options = divide(options_of(rule), parts_for_start(starts), spent=uncounted)
        return restore(rule.expression, options, engine_of(rule).state())

    def _refuse_changes(self, header: JournalHeader) -> None:
        for name, before in header.subject.items():
            if (now := self._header.subject.get(name, "raise")) != before:
                raise InputError(
                    f"The run to resume had {name} {before}, not {now}. "
                    "Change that back, or drop --resume to start over."
                )


@contextmanager
def open_history(
    output: Path, rule: Rule, observer: JobObserver, *, values: bool, resume: bool
) -> Iterator[JobHistory]:
    """Keep a journal beside an output until the block ends normally."""
    path = output.with_name(f".{output.name}.journal")
    backup = path.with_name(f"{path.name}.old")
    check_folder(output)
    if resume and output.exists() and not path.exists():
        raise InputError(
            f"{output} is finished, and there is no run to resume. To replace it, drop --resume."
        )
    with closing(Journal(path)) as journal:
        if not resume and path.stat().st_size:
            if not backup.exists() or backup.stat().st_size < path.stat().st_size:
                shutil.copyfile(path, backup)
            observer.notice(
                f"Starting over. To go on instead, stop, move {backup} to {path} and add --resume."
            )
            journal.clear()
        history = JobHistory(journal, rule, values)
        if history.records:
            observer.notice(
                f"Resuming after {history.records:,} records, with {figure(history.spent)} spent."
            )
        try:
            yield history
        except BaseException:
            if history.records:
                history.save_spending()
                observer.notice(
                    f"{history.records:,} decided so far. To go on from there, add --resume."
                )
            else:
                path.unlink()
            raise
    path.unlink()
    backup.unlink(missing_ok=True)


def _fixed_settings(rule: Rule, values: bool) -> dict[str, str]:
    program = engine_of(rule).program
    versions = {
        unit.name: unit.version for unit in program.units[: program.rule_units] if unit.version
    }
    budget = {limit.name: str(options_of(rule)[limit.name]) for limit in fields(Budget)}
    settings = {"the rule": str(rule), "the versions": str(versions), "--values": str(values)}
    # on_error may become "unknown" but not go back, or saved failures would become rejections.
    return settings | budget | ({"--on-error": "unknown"} if rule.on_error == "unknown" else {})


def _checksum(record: Record) -> int:
    return zlib.crc32(ascii(record.fields).encode())
