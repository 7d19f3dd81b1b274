"""Decisions as plain data, which can leave a worker whatever the checks returned or raised."""

from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from askless.errors import describe
from askless.files.records import Fields, Unread
from askless.files.values import writable
from askless.jobs.driving import Driver
from askless.jobs.loading import last_line_in, split_reference
from askless.runtime.features import UnknownFieldError


class PlainDecision(NamedTuple):
    """The journal stores these fields by position, so their order is part of its format."""

    answer: bool | None
    because: dict[str, bool | None]
    exact: bool
    reason: str | None
    errors: dict[str, str]
    values: dict[str, Any]
    cost: float

    @classmethod
    def for_unreadable(cls, unread: Unread) -> "PlainDecision":
        errors = {"reading": describe(unread.error), "text": unread.text}
        return cls(None, {}, True, None, errors, {}, 0.0)


class CheckFailure(NamedTuple):
    """A failed check that stops the run."""

    cause: str
    missing_key: str | None
    of_one_record: bool = True

    @classmethod
    def of(cls, error: Exception, script: Path) -> "CheckFailure":
        if isinstance(error, UnknownFieldError):
            return cls(str(error), None, of_one_record=False)
        notes = "".join(f" {note.rstrip('.')}." for note in getattr(error, "__notes__", ()))
        cause = f"{describe(error).rstrip('.')} ({last_line_in(script, error)}).{notes}"
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        return cls(cause, key if isinstance(key, str) else None)


class RecordDecider(NamedTuple):
    """How to turn records into decisions, in any process."""

    reference: str
    """FILE.py:RULE."""
    concurrency: int | None
    values: bool

    def decide(
        self, driver: Driver, items: Iterable[Fields]
    ) -> Generator[PlainDecision | CheckFailure]:
        """A decision for each item, up to the first failure that matters."""
        # Resources are left out: they are working material, and often large.
        wanted = {check.name for check in driver.rule.checks if self.values}
        try:
            for decision in driver.decisions(items):
                yield PlainDecision(
                    decision.value,
                    dict(decision.because),
                    decision.exact,
                    decision.reason,
                    {name: describe(error) for name, error in decision.errors.items()},
                    {name: writable(v) for name, v in decision.values.items() if name in wanted},
                    decision.cost,
                )
        except Exception as error:
            yield CheckFailure.of(error, split_reference(self.reference)[0])
