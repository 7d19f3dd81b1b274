"""`askless run --resume`: give records their journalled verdicts, and decide only the rest."""

import shutil
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from askless.api.rule import Rule
from askless.budget.ledger import risk_of_restart
from askless.cli.terminal import say
from askless.errors import InputError
from askless.files.atomic import check_folder
from askless.files.records import Record, Source
from askless.jobs.journal import Entry, Heading, Journal
from askless.jobs.verdicts import Verdict
from askless.reports.views import figure

Decided = Generator[tuple[Record, Verdict]]


class Progress:
    """How far earlier starts of a run have come, and the journal that this one adds to."""

    def __init__(self, journal: Journal, rule: Rule, values: bool) -> None:
        self._journal, self._rule = journal, rule
        self._heading = Heading(1, _subject(rule, values), rule.report().spent)
        self.records = self._starts = 0
        self._spent = 0.0
        for line in journal.lines():
            if isinstance(line, Entry):
                self.records += 1
                self._spent += line.verdict.cost
            else:
                self._admit(line)
        self._spent = max(self._spent, self._heading.spent)

    def carry_on(self) -> Rule:
        """The rule for this start, so that the cap and the error budget hold for the whole run."""
        rule = self._rule
        if not self.records:
            return rule
        say(f"Resuming after {self.records:,} records, with {figure(self._spent)} spent.")
        changes = {"confidence": 1 - (1 - rule._budget.confidence) * risk_of_restart(self._starts)}
        if rule.max_spend is not None:
            unseen = self._spent - self._heading.spent  # --state may have counted some.
            changes["max_spend"] = max(rule.max_spend - unseen, 0)
        self._rule = copy(rule.replace(**changes).merge(rule))  # A copy has fresh coins.
        return self._rule

    def note_spending(self) -> None:
        """Journal the true total, which includes records that were paid for but not delivered."""
        if (more := self._rule.report().spent - self._heading.spent) > 0:
            with suppress(OSError):  # The disk may be full.
                self._journal.write(Heading(1, self._heading.subject, self._spent + more))

    def follow(self, source: Source, decide: Callable[[Source], Decided]) -> Decided:
        """Every record with its verdict. Those that `decide` gives are journalled first."""
        for entry in (line for line in self._journal.lines() if isinstance(line, Entry)):
            record = next(source.records, None)
            if record is None or _mark(record) != entry.mark:
                place = record.position if record else "at its end"
                raise InputError(
                    f"{source.name}, {place}: this is not the record that was decided before. "
                    "Give the same input, or drop --resume to start over."
                )
            yield record, entry.verdict

        self._journal.write(self._heading)
        marks: deque[int] = deque()

        def marked() -> Iterator[Record]:
            for record in source.records:
                marks.append(_mark(record))  # now, before a check can change it
                yield record

        final = True  # Past the spending cap nothing is, since the next start may raise it.
        with closing(decide(replace(source, records=marked()))) as decided:
            for record, verdict in decided:
                entry = Entry(marks.popleft(), verdict)
                if final := final and not verdict.reason:
                    self._journal.write(entry)
                    self.records += 1
                yield record, verdict

    def _admit(self, heading: Heading) -> None:
        self._starts += 1
        self._spent = max(self._spent, heading.spent)
        for name, before in heading.subject.items():
            if (now := self._heading.subject.get(name, "raise")) != before:
                raise InputError(
                    f"The run to resume had {name} {before}, not {now}. "
                    "Change that back, or drop --resume to start over."
                )


@contextmanager
def journalled(output: Path, rule: Rule, *, values: bool, resume: bool) -> Iterator[Progress]:
    """Keep a journal beside an output until the block ends normally."""
    path = output.with_name(f".{output.name}.journal")
    spare = path.with_name(f"{path.name}.old")
    check_folder(output)
    if resume and output.exists() and not path.exists():
        raise InputError(
            f"{output} is finished, and there is no run to resume. To replace it, drop --resume."
        )
    with closing(Journal(path)) as journal:
        if not resume and path.stat().st_size:
            if not spare.exists() or spare.stat().st_size < path.stat().st_size:
                shutil.copyfile(path, spare)
            say(f"Starting over. To go on instead, stop, move {spare} to {path} and add --resume.")
            journal.clear()
        progress = Progress(journal, rule, values)
        try:
            yield progress
        except BaseException:
            if progress.records:
                progress.note_spending()
                say(f"{progress.records:,} decided so far. To go on from there, add --resume.")
            else:
                path.unlink()
            raise
    path.unlink()
    spare.unlink(missing_ok=True)


def _subject(rule: Rule, values: bool) -> dict[str, str]:
    versions = {unit.name: unit.version for unit in rule._program.units if unit.version}
    budget = {name: str(limit) for name, limit in vars(rule._budget).items()}
    subject = {"the rule": str(rule), "the versions": str(versions), "--values": str(values)}
    # A run may turn lenient. But once it has set failures aside, it must have a place for them.
    return subject | budget | ({"--on-error": "unknown"} if rule.on_error == "unknown" else {})


def _mark(record: Record) -> int:
    return zlib.crc32(ascii(record.fields).encode())
