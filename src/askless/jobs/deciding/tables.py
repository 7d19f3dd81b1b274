"""Decide all of a job's records as one whole table, while they wait on disk."""

from array import array
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import chain

from askless.api.decider import Decider
from askless.errors import InputError
from askless.jobs.deciding.decisions import CheckFailure, RecordDecider
from askless.jobs.deciding.streams import explained
from askless.jobs.inputs.entries import FAILURES_HINT, Entry
from askless.runtime.evaluation import Tagged
from askless.runtime.items import Items, on_disk
from askless.store.journal import Place, PlainDecision


def spooled(
    entries: Iterable[Entry], checksums: "array[int] | None" = None
) -> AbstractContextManager[Items]:
    """Those that have no decision yet. Their checksums are added to any that are given."""

    def undecided() -> Iterator[Tagged]:
        for entry in entries:
            if entry.decision is None:
                yield entry.portable()
                if checksums is not None:
                    checksums.append(entry.checksum)

    return on_disk(undecided())


def only_found(places: Collection[Place], entries: Iterable[Entry]) -> Generator[Entry]:
    for entry in entries:
        if entry.decision is None and entry.place in places:
            entry.decision = PlainDecision(True, {}, True, None, {}, {}, 0.0)
        if entry.decision is not None:
            yield entry


def as_whole_table(
    rule: Decider, decider: RecordDecider, read: Callable[[], Iterator[Entry]]
) -> Generator[Entry]:
    """Read the entries to decide them, and then again to give each its decision."""
    checksums = array("q")
    with (
        spooled(read(), checksums) as spool,
        closing(decider.decide(rule, spool, whole=True)) as decisions,
    ):
        first = [next(decisions)] if spool else []  # All the calls are made before it comes.
        decided = zip(checksums, chain(first, decisions), strict=False)
        for entry in read():
            if entry.decision is None:
                checksum, decision = next(decided, (None, None))
                if isinstance(decision, CheckFailure):
                    raise located(decision, read) if decision.place else explained(decision, entry)
                if checksum != entry.checksum:
                    raise _changed(entry.position)
                entry.decision = decision
            yield entry
        if next(decided, None):
            raise _changed("The input")


def located(
    failure: CheckFailure, read: Callable[[], Iterator[Entry]], advice: str = FAILURES_HINT
) -> Exception:
    """The error that a table's failure stops the run with, which names its record."""
    entries = (
        (each for each in read() if each.place == failure.place) if failure.place else iter(())
    )
    return explained(failure, next(entries, None), advice)


def _changed(place: str) -> InputError:
    return InputError(f"{place} changed while the table was decided. Run again, with --resume.")
