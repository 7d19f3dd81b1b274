"""Imports the text files that came before the store: journals 1 and 2, `.learned` and `.spent`."""

import json
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from askless.errors import InputError, warn
from askless.store.journal import Finished, Journal, Place, PlainDecision, Run
from askless.store.results import SET_ASIDE, Spending

_LABEL = b'{"format":"askless-journal"'

ShardNumber = Callable[[dict[str, str]], int]
"""What a job with some settings calls its one input."""


def is_text(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    return start.startswith(_LABEL) or (
        b' ["started",' in start and not start.startswith(b"SQLite")
    )


def import_journal(path: Path, single_shard: ShardNumber, counted: float) -> None:
    """Replace a journal, and the `.learned` file beside it, with a store.

    Its total includes what a state file had `counted`, which the store's must not.
    """
    draft, learned = path.with_name(f"{path.name}.new"), path.with_suffix(".learned")
    for stale in path.parent.glob(".*.journal.new*"):
        if stale.name.startswith(draft.name):
            stale.unlink()
    with closing(Journal(draft, is_alone=True)) as journal, journal.writing():
        spent, failed = _copy(path, _lines(path, single_shard), journal)
        total = Spending(journal.account, f"{time.time_ns():016x}", "", max(spent - counted, 0), 0)
        set_aside = total._replace(account=SET_ASIDE, money=failed)
        journal.put(spending=[total._replace(failed=failed), set_aside])
        with suppress(OSError, ValueError, LookupError):  # It only saves some learning.
            journal.set_fact("learned", _without_costs(json.loads(learned.read_bytes())))
    draft.replace(path)
    learned.unlink(missing_ok=True)


def read_spent(path: Path) -> list[Spending]:
    """What killed runs had spent since they saved their state."""
    lines = filter(None, _checked_lines(path)) if path.exists() else ()
    return [Spending("", *line) for line in lines]


def _copy(path: Path, lines: Iterator[Any], journal: Journal) -> tuple[float, float]:
    """Returns what was spent, and how much of that on records that failed."""
    spent, failed, start, damaged = 0.0, 0.0, 0, 0
    drafts: list[tuple[int, int, Run]] | None = None  # Part of a table has no guarantee.
    for line in lines:
        match line:
            case ["started", settings, before, *_]:
                journal.set_fact("settings", settings)
                spent, start, drafts = max(spent, before), journal.begin(), None
            case ["bought", shard, label, cost, results]:
                function, spent = journal.function(label), spent + cost
                journal.put(
                    (Place(shard, *each[:2]).key(function), function, each[2], 0.0)
                    for each in results
                )
            case ["decided", shard, first, cost, checksums, choices, decisions]:
                run = Run(first, checksums, choices, [PlainDecision(*each) for each in decisions])
                start, spent = start or journal.begin(), spent + cost
                if all(each.answer is None and each.errors for each in run.decisions):
                    failed += sum(run.decisions[choice].cost for choice in choices)
                elif drafts is None:
                    journal.add_run(shard, start, run)
                else:
                    drafts.append((shard, start, run))
            case ["finished", shard, stamp, outputs, counts] if drafts is None and not counts.get(
                "failed"
            ):
                journal.finish(shard, Finished(stamp, outputs, counts))
            case ["table", is_complete]:
                for draft in drafts if drafts and is_complete else ():
                    journal.add_run(*draft)
                drafts = None if is_complete else []
            case None:  # It may have been a start, with its share of the risk.
                start, damaged = 0, damaged + 1
    if damaged:
        journal.set_fact("damaged", True)
        warn(f"{path} has {damaged:,} damaged line(s). Any decisions there will be made again.")
    return spent, failed


def _lines(path: Path, single_shard: ShardNumber) -> Iterator[Any]:
    """Those of version 2, with None for one that is damaged."""
    with path.open("rb") as file:
        label = file.readline()
    version = (
        json.loads(label)["version"] if label.startswith(_LABEL) and label.endswith(b"}\n") else 2
    )
    if version > 2:
        raise InputError(f"{path} is from a newer askless. Upgrade askless to read it.")
    if version == 1:
        return _lines_of_version_1(path, single_shard)
    return (line for number, line in enumerate(_checked_lines(path)) if line or number)


def _checked_lines(path: Path) -> Iterator[Any]:
    """Each is the CRC-32 of a JSON value, in hexadecimal, then a space and that value."""
    with path.open("rb") as file:
        for data in file:
            if data.endswith(b"\n"):
                is_sound = data[:8] == b"%08x" % zlib.crc32(data[9:-1])
                yield json.loads(data[9:-1]) if is_sound else None


def _lines_of_version_1(path: Path, single_shard: ShardNumber) -> Iterator[Any]:
    """It had a heading for each start, and then a line for each record in turn."""
    index = damaged_bytes = shard = 0
    with path.open("rb") as file:
        for data in filter(lambda data: data.endswith(b"\n"), file):
            try:
                line = json.loads(data)
            except ValueError:
                damaged_bytes += len(data)
                yield None
                continue
            if isinstance(line, dict):
                shard = single_shard(settings := line["subject"] | {"the input": "one file"})
                yield ["started", settings, line["spent"]]
                continue
            # Damage can join or split lines. If this guess is wrong, the checksums will show it.
            index += round(damaged_bytes / len(data))
            checksum, decision = line  # A negative checksum is one of the record's fields.
            yield ["decided", shard, index, decision[-1], [~checksum], [0], [decision]]
            index, damaged_bytes = index + 1, 0


def _without_costs(state: dict[str, Any]) -> dict[str, Any]:
    """The journal's total has them already."""
    for tally in state["tallies"].values():
        for counted in [*tally.get("units", {}).values(), tally.get("retired", {})]:
            counted.update(money=0.0, seconds=0.0, assumed=0.0)
    return state
