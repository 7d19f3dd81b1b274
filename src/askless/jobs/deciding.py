"""Feed an input's records to a rule, here or in workers, and say where a check failed."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from askless.api.rule import Rule
from askless.errors import InputError, suggest
from askless.files.records import Fields, Record, Source
from askless.jobs.driving import Driver, fewest_items
from askless.jobs.processes import LOST, Process
from askless.jobs.verdicts import Failure, Judge, Verdict
from askless.jobs.workers import Job, WorkersLostError

_MOST_RECORDS = 1024  # in a chunk
_SET_ASIDE = "To set such records aside, add --failures FILE."


def decide_records(
    rule: Rule, source: Source, judge: Judge, workers: int
) -> Generator[tuple[Record, Verdict]]:
    """Each record with its verdict. A failed check is an `InputError` that gives the position."""
    pending: deque[Record] = deque()  # The rule may read ahead.
    unreadable: list[Exception] = []

    def items() -> Iterator[Fields]:
        try:
            for record in source.records:
                if record.unread and rule.on_error == "raise":
                    raise InputError(f"{record.unread.error} {_SET_ASIDE}")
                pending.append(record)
                if not record.unread:
                    yield record.fields
        except Exception as error:  # Held back, so that it is not taken for a check's.
            unreadable.append(error)

    def unread_so_far() -> Iterator[tuple[Record, Verdict]]:
        while pending and (unread := pending[0].unread):
            yield pending.popleft(), Verdict.on_unread(unread)

    decide = _here if workers == 1 else partial(_in_workers, workers)
    try:
        with closing(decide(rule, judge, items())) as verdicts:
            for verdict in verdicts:
                yield from unread_so_far()
                if isinstance(verdict, Failure):
                    raise InputError(_explain(verdict, source, pending[0] if pending else None))
                yield pending.popleft(), verdict
    except WorkersLostError as error:
        ends = id(error.chunk[0]), id(error.chunk[-1])
        span = (record.position for record in pending if id(record.fields) in ends)
        raise InputError(f"{source.name}, {' to '.join(span)}: {error}") from error
    yield from unread_so_far()
    if unreadable:
        raise unreadable[0]


def _here(rule: Rule, judge: Judge, items: Iterator[Fields]) -> Generator[Verdict | Failure]:
    with closing(Driver(rule, judge.concurrency)) as driver:
        yield from judge.verdicts(driver, items)


def _in_workers(
    workers: int, rule: Rule, judge: Judge, items: Iterator[Fields]
) -> Generator[Verdict | Failure]:
    sizes = fewest_items(rule, judge.concurrency), _MOST_RECORDS
    job = Job[list[Fields]](rule, workers, partial(Process, judge), LOST, sizes)
    with closing(job.run(lambda size: list(islice(items, size)))) as chunks:
        for _, verdicts in chunks:
            yield from verdicts


def _explain(failure: Failure, source: Source, record: Record | None) -> str:
    if record is None:
        return failure.cause
    advice = _SET_ASIDE
    fields = source.restore(record.original)
    if (key := failure.missing_key) is not None and key not in fields:
        advice = f"The record has no such field. {suggest(key, fields)} {advice}"
    return f"{source.name}, {record.position}: {failure.cause} {advice}"
