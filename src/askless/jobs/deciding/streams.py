"""Give each entry of a stream its decision, in order, and say where a check failed."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import closing

from askless.api.decider import Decider
from askless.api.inner import Inner
from askless.errors import InputError, suggest
from askless.jobs.deciding.decisions import CheckFailure, RecordDecider
from askless.jobs.inputs.entries import FAILURES_HINT, Entry
from askless.jobs.resuming.recording import Recorder
from askless.runtime.evaluation import Tagged
from askless.runtime.features import UnknownFieldError
from askless.store.journal import PlainDecision
from askless.workers.pool import WorkersLostError

Items = Iterator[Tagged | None]
"""None asks for the decisions so far, before any more items are read."""
Decisions = Generator[PlainDecision | CheckFailure | None]
"""None says that no more are ready just now."""

_MOST_DECIDED_ENTRIES_HELD = 4096


def one_by_one(
    rule: Inner, decider: RecordDecider, entries: Iterator[Entry], *, may_compile: bool
) -> Generator[Entry]:
    """For a rule that never reads ahead. Checks that take microseconds run as compiled code."""
    quickly = rule.quick_decider(decider.plain)
    rule.locate(lambda: entry.place)
    for entry in entries:
        if entry.decision is None:
            try:
                if may_compile and not entry.known:
                    entry.decision = quickly(entry.record.fields)
                else:
                    entry.decision = decider.plain(rule.decide(entry.record.fields, entry.known))
            except Exception as error:
                raise explained(decider.failure(error), entry) from error
        yield entry


def in_this_process(
    rule: Decider, decider: RecordDecider, may_block: bool, items: Items
) -> Decisions:
    """For a rule with batches or concurrency. Reading the items `may_block`, as on a pipe."""
    is_paused = True

    def until_pause() -> Iterator[Tagged]:
        nonlocal is_paused
        is_paused = False
        for item in items:
            if item is None:
                is_paused = True
                return
            yield item

    while is_paused:
        in_thread = may_block and decider.concurrency
        yield from decider.decide(
            rule, _read_in_thread(until_pause()) if in_thread else until_pause()
        )
        yield None


async def _read_in_thread(items: Iterator[Tagged]) -> AsyncIterator[Tagged]:
    """So that the calls go on meanwhile. A pool's thread would keep the process from ending."""

    def read(future: Future[Tagged | None]) -> None:
        if future.set_running_or_notify_cancel():
            future.set_result(next(items, None))

    while True:
        threading.Thread(target=read, args=[future := Future[Tagged | None]()], daemon=True).start()
        if (item := await asyncio.wrap_future(future)) is None:
            return
        yield item


def reading_ahead(
    decide: Callable[[Items], Decisions],
    recorder: Recorder,
    entries: Iterator[Entry],
    as_item: Callable[[Entry], Tagged] = Entry.tagged,
) -> Generator[Entry]:
    """Hold the entries that `decide` has read, until their decisions come back."""
    pending: deque[Entry] = deque()
    read_errors: list[Exception] = []

    def items() -> Items:
        held = 0
        try:
            for entry in entries:
                pending.append(entry)
                if entry.decision is None:
                    held = 0
                    yield as_item(entry)
                elif (held := held + 1) % _MOST_DECIDED_ENTRIES_HELD == 0:
                    yield None
        except Exception as error:  # Raised later, so that it is not blamed on a check.
            read_errors.append(error)

    def ready() -> Iterator[Entry]:
        while pending and pending[0].decision is not None:
            yield pending.popleft()

    try:
        with closing(decide(items())) as decisions:
            for decision in decisions:
                yield from ready()
                if decision is None:
                    recorder.flush()
                elif isinstance(decision, CheckFailure):
                    raise explained(decision, pending[0] if pending else None)
                else:
                    pending[0].decision = decision
                    yield from ready()
    except WorkersLostError as error:
        places = [item.tag for item in error.chunk if item]
        span = [each.position for each in pending if each.place in places[:1] + places[-1:]]
        raise InputError(f"{' to '.join(span)}: {error}") from error
    yield from ready()
    if read_errors:
        raise read_errors[0]


def explained(failure: CheckFailure, entry: Entry | None, advice: str = FAILURES_HINT) -> Exception:
    """The error that a failure stops the run with."""
    if isinstance(failure.error, UnknownFieldError) and entry:
        return InputError(f"{entry.shard.source.name}: {failure.cause}")
    if failure.error or entry is None:
        return failure.error or InputError(failure.cause)
    fields = entry.shard.source.restore(entry.record.original)
    if (key := failure.missing_key) is not None and key not in fields:
        advice = f"The record has no such field. {suggest(key, fields)} {advice}"
    return InputError(f"{entry.position}: {failure.cause} {advice}")
