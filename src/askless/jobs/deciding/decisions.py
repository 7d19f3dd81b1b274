"""Decisions as plain data, which can leave a worker whatever the checks returned or raised."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from askless.api.decider import Decider
from askless.errors import InputError, describe
from askless.files.records.sources import Unread
from askless.files.values import writable
from askless.jobs.loading import last_line_in
from askless.redaction import redact
from askless.reports.wording import label_cell
from askless.runtime.alerts import FailureWarning
from askless.runtime.calls.failures import http_status
from askless.runtime.decision import Decision
from askless.runtime.features import UnknownFieldError
from askless.store.database import StoreError
from askless.store.journal import Place, PlainDecision
from askless.workers.pool import WorkersLostError

_PLAIN = str | int | float | bool | np.number | np.bool_ | None


def for_unreadable(unread: Unread) -> PlainDecision:
    errors = {"reading": describe(unread.error), "text": unread.text}
    return PlainDecision(None, {}, True, None, errors, {}, 0.0)


class CheckFailure(NamedTuple):
    """A failure that stops the run."""

    cause: str
    missing_key: str | None = None
    error: Exception | None = None
    """Set if the fault is not one record's, so that it is raised as it is."""
    place: Place | None = None
    """The record's, in a table, whose records are not asked in their order."""


class RecordDecider(NamedTuple):
    """How to turn records into decisions, in any process."""

    script: Path | None
    """The file that defines the rule, if there is one."""
    concurrency: int | None
    checks_to_show: frozenset[str] | None
    """With --values, the names of the checks."""
    gives_labels: bool = False

    def decide(
        self, rule: Decider, items: Any, *, whole: bool = False
    ) -> Generator[PlainDecision | CheckFailure]:
        """A decision for each item, up to the first failure that matters."""
        try:
            decisions: Any = rule.decisions(items, whole=whole, concurrency=self.concurrency)
            with closing(decisions):
                yield from map(self.plain, decisions)
        except Exception as error:
            yield self.failure(error)

    def plain(self, decision: Decision) -> PlainDecision:
        values = {}
        if (checks := self.checks_to_show) is not None:
            shown = (
                pair for pair in decision.values.items() if pair[0] in checks or _is_plain(pair[1])
            )
            values = {name: writable(value) for name, value in shown}
        label = decision.value if self.gives_labels else None
        return PlainDecision(
            decision.value if label is None else True,
            dict(decision.because),
            decision.exact,
            decision.reason,
            {name: describe(error) for name, error in decision.errors.items()},
            values,
            decision.cost,
            decision.chance and round(decision.chance, 4),
            label_cell(label),
            " ".join(decision.reasons.values()) or None,
        )

    def failure(self, error: Exception) -> CheckFailure:
        if isinstance(error, UnknownFieldError | StoreError | FailureWarning | WorkersLostError):
            return CheckFailure(str(error), error=error)
        if http_status(error) == 401 or getattr(error, "code", None) == "model_not_found":
            cause = f"{describe(error).rstrip('.')}. Check the key, and the model's name."
            return CheckFailure(cause, error=InputError(cause))
        if outage := getattr(error, "askless_outage", None):
            cause = f"{outage} Check its address, and that it is running."
            return CheckFailure(cause, error=InputError(cause))
        line = f" ({last_line_in(self.script, error)})" if self.script else ""
        notes = "".join(f" {redact(note).rstrip('.')}." for note in getattr(error, "__notes__", ()))
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        cause = f"{describe(error).rstrip('.')}{line}.{notes}"
        place = getattr(error, "askless_tag", None)
        return CheckFailure(cause, key if isinstance(key, str) else None, place=place)


def _is_plain(value: object, depth: int = 4) -> bool:
    """Whether a resource's value is worth showing, unlike an array, a parse tree or a client."""
    if isinstance(value, list | tuple | dict) and depth:
        parts = value.values() if isinstance(value, dict) else value
        return all(_is_plain(part, depth - 1) for part in parts)
    return isinstance(value, _PLAIN)
