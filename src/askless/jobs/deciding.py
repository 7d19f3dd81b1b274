"""Give each entry of a stream its decision, in order, and say where a check failed."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from askless.api.rule import Rule, engine_of, rows_of
from askless.errors import InputError, suggest
from askless.jobs.decisions import CheckFailure, PlainDecision, RecordDecider
from askless.jobs.driving import Driver
from askless.jobs.entries import FAILURES_HINT, Entry
from askless.jobs.recording import Recorder
from askless.jobs.workers import WorkersLostError
from askless.logic.outcomes import ANSWERS
from askless.runtime.evaluation import Evaluation, Tagged
from askless.runtime.executors.codegen import Place
from askless.runtime.features import UnknownFieldError

Items = Iterator[Tagged | None]
"""None asks for the decisions so far, before any more items are read."""
Decisions = Generator[PlainDecision | CheckFailure | None]
"""None says that no more are ready just now."""

_MOST_DECIDED_ENTRIES_HELD = 4096


def one_by_one(
    rule: Rule, decider: RecordDecider, recorder: Recorder, entries: Iterator[Entry]
) -> Generator[Entry]:
    """For a rule that never reads ahead. Checks that take microseconds run as compiled code."""
    engine, rows = engine_of(rule), rows_of(rule)
    estimator = engine.accounts.estimator
    may_compile = decider.checks_to_show is None and not recorder.needs_every_call
    recorder.writes_at_once = any(unit.is_paid for unit in engine.program.units)
    at_exit: dict[int, tuple[Place, PlainDecision]] = {}

    def first_at(exit: Place) -> tuple[Place, PlainDecision]:
        if len(at_exit) > _MOST_DECIDED_ENTRIES_HELD:
            at_exit.clear()
        step, cost = exit.step, sum(estimator.value(*estimator.expected(u)) for u in exit.called)
        assert step.value is not None
        decision = PlainDecision(ANSWERS[step.value], step.because, True, None, {}, {}, cost)
        return at_exit.setdefault(id(exit), (exit, decision))

    for entry in entries:
        if entry.decision is None:
            recorder.current = entry
            try:
                if may_compile and not entry.known:
                    ended = rows.end(entry.record.fields)
                else:
                    ended = rows.finish(engine.open(entry.tagged()))
            except Exception as error:
                raise explained(decider.failure(error), entry) from error
            if isinstance(ended, Evaluation):
                entry.decision = decider.plain(ended.decision())
            else:
                entry.decision = decision = (at_exit.get(id(ended)) or first_at(ended))[1]
                recorder.unreported += decision.cost
        yield entry


def in_this_process(driver: Driver, decider: RecordDecider, items: Items) -> Decisions:
    """For a rule with batches or concurrency."""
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
        yield from decider.decide(driver, until_pause())
        yield None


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


def explained(failure: CheckFailure, entry: Entry | None) -> Exception:
    """The error that a failure stops the run with."""
    if isinstance(failure.error, UnknownFieldError) and entry:
        return InputError(f"{entry.shard.source.name}: {failure.cause}")
    if failure.error or entry is None:
        return failure.error or InputError(failure.cause)
    advice = FAILURES_HINT
    fields = entry.shard.source.restore(entry.record.original)
    if (key := failure.missing_key) is not None and key not in fields:
        advice = f"The record has no such field. {suggest(key, fields)} {advice}"
    return InputError(f"{entry.position}: {failure.cause} {advice}")
