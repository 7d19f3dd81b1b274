"""Feed records to a rule, in this process or in workers, and say where a check failed."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from askless.api.rule import Rule
from askless.errors import InputError, suggest
from askless.files.records import Fields, Record, Source
from askless.jobs.decisions import CheckFailure, PlainDecision, RecordDecider
from askless.jobs.driving import Driver, fewest_items
from askless.jobs.processes import PIPE_ERRORS, WorkerProcess
from askless.jobs.workers import WorkerPool, WorkersLostError

DecidedRecords = Generator[tuple[Record, PlainDecision]]

_MAX_CHUNK_SIZE = 1024
_FAILURES_HINT = "To set such records aside, add --failures FILE."


def decide_records(
    rule: Rule, decider: RecordDecider, workers: int, source: Source
) -> DecidedRecords:
    """Each record with its decision. A failed check is an `InputError` that gives the position."""
    pending: deque[Record] = deque()  # The rule may read ahead.
    read_errors: list[Exception] = []

    def items() -> Iterator[Fields]:
        try:
            for record in source.records:
                if record.unread and rule.on_error == "raise":
                    raise InputError(f"{record.unread.error} {_FAILURES_HINT}")
                pending.append(record)
                if not record.unread:
                    yield record.fields
        except Exception as error:  # Raised later, so that it is not blamed on a check.
            read_errors.append(error)

    def unreadable_records() -> Iterator[tuple[Record, PlainDecision]]:
        while pending and (unread := pending[0].unread):
            yield pending.popleft(), PlainDecision.for_unreadable(unread)

    decide = _in_this_process if workers == 1 else partial(_in_workers, workers)
    try:
        with closing(decide(rule, decider, items())) as decisions:
            for decision in decisions:
                yield from unreadable_records()
                if isinstance(decision, CheckFailure):
                    raise InputError(_explain(decision, source, pending[0] if pending else None))
                yield pending.popleft(), decision
    except WorkersLostError as error:
        ends = id(error.chunk[0]), id(error.chunk[-1])
        span = (record.position for record in pending if id(record.fields) in ends)
        raise InputError(f"{source.name}, {' to '.join(span)}: {error}") from error
    yield from unreadable_records()
    if read_errors:
        raise read_errors[0]


def _in_this_process(
    rule: Rule, decider: RecordDecider, items: Iterator[Fields]
) -> Generator[PlainDecision | CheckFailure]:
    with closing(Driver(rule, decider.concurrency)) as driver:
        yield from decider.decide(driver, items)


def _in_workers(
    workers: int, rule: Rule, decider: RecordDecider, items: Iterator[Fields]
) -> Generator[PlainDecision | CheckFailure]:
    sizes = fewest_items(rule, decider.concurrency), _MAX_CHUNK_SIZE
    pool = WorkerPool[list[Fields]](
        rule, workers, partial(WorkerProcess, decider), PIPE_ERRORS, sizes
    )
    with closing(pool.run(lambda size: list(islice(items, size)))) as chunks:
        for _, decisions in chunks:
            yield from decisions


def _explain(failure: CheckFailure, source: Source, record: Record | None) -> str:
    if not failure.of_one_record:
        return f"{source.name}: {failure.cause}"
    if record is None:
        return failure.cause
    advice = _FAILURES_HINT
    fields = source.restore(record.original)
    if (key := failure.missing_key) is not None and key not in fields:
        advice = f"The record has no such field. {suggest(key, fields)} {advice}"
    return f"{source.name}, {record.position}: {failure.cause} {advice}"
