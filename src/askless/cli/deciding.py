"""Feed an input's records to a rule, and say where a check failed."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from askless import Decision, Rule
from askless.cli.loading import describe, last_line_in
from askless.errors import InputError, suggest
from askless.files.records import Fields, Record, Source


def decide_records(rule: Rule, source: Source, script: Path) -> Iterator[tuple[Record, Decision]]:
    """Each record with its decision. A failed check is an `InputError` that gives the position."""
    pending: deque[Record] = deque()  # The rule may read ahead.
    unreadable: list[Exception] = []

    def items() -> Iterator[Fields]:
        try:
            for record in source.records:
                pending.append(record)
                yield record.fields
        except Exception as error:  # Held back, so that it is not taken for a check's.
            unreadable.append(error)

    try:
        for decision in rule.decisions(items()):
            yield pending.popleft(), decision
    except Exception as error:
        if not pending:
            raise
        raise InputError(_failure(error, source, pending[0], script)) from error
    if unreadable:
        raise unreadable[0]


def _failure(error: Exception, source: Source, record: Record, script: Path) -> str:
    advice = "To set such records aside, add --failures FILE."
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        fields = source.restore(record.original)
        if error.args[0] not in fields:
            advice = f"The record has no such field. {suggest(error.args[0], fields)} {advice}"
    notes = "".join(f"{note.rstrip('.')}. " for note in getattr(error, "__notes__", ()))
    cause = f"{describe(error).rstrip('.')} ({last_line_in(script, error)})"
    return f"{source.name}, {record.position}: {cause}. {notes}{advice}"
