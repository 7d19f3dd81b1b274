"""Go through a sheet of open cases, and add to each its answer or what to buy for it next."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.errors import InputError, InputWarning, suggest
from askless.files.offline.cells import read_outcome
from askless.files.options import Format
from askless.files.records.sources import Fields, Record, Source
from askless.files.records.writers import layout_for, write_records
from askless.logic.outcomes import FALSE, MAYBE, TRUE, UNASKED, UNKNOWN
from askless.runtime.decision import Decision
from askless.runtime.fields import is_blank
from askless.runtime.program import Program
from askless.runtime.thresholds import Column, Threshold, shared_fee

ADDED = [f"askless_{name}" for name in ("answer", "next", "expected_cost", "because")]

_VALUES = {FALSE: False, MAYBE: UNKNOWN, TRUE: True, UNASKED: UNKNOWN}  # N/A is not a blank.


def advise_on(rule: Rule, source: Source, stream: BinaryIO, format: Format) -> Counter[str | None]:
    """Write the cases again with the `ADDED` fields. Returns how many need each purchase next."""
    program, needs = Inner(rule).program, Counter[str | None]()
    source = _without_old_advice(source)
    _check_columns(program, source)
    with write_records(stream, layout_for(format, [source], scan=False), ADDED) as writer_for:
        write = writer_for(source)
        for record in source.records:
            decision = _advice(rule, program, source, record)
            needs[name := decision.next] += 1
            answer = "unknown" if decision.value is None and not name else decision.value
            cost = float(f"{decision.expected_cost:.4g}")
            write(record, [answer, name, cost, None if name else decision.because])
    return needs


def _advice(rule: Rule, program: Program, source: Source, record: Record) -> Decision:
    if record.unread:
        raise record.unread.error
    bought = {name: cell for name, cell in record.fields.items() if not is_blank(cell)}
    try:
        return rule.next(bought, dict(_known(program, bought)))
    except InputError as error:
        raise InputError(f"{source.name}, {record.position}: {error}") from None


def _known(program: Program, cells: Fields) -> Iterator[tuple[str, Any]]:
    """The results in the columns that are named for checks and resources."""
    by_heading = {heading.casefold(): cell for heading, cell in cells.items()}
    for unit, name in enumerate(program.names[: program.rule_units]):
        cell = cells.get(name, by_heading.get(name.casefold()))
        if cell is None or isinstance(program.units[unit].function, Column | Threshold):
            continue
        outcome = read_outcome(str(cell))
        if not program.is_check(unit):
            if outcome != FALSE or program.units[unit].function is not shared_fee:
                yield name, cell
        elif outcome is not None and outcome in _VALUES:
            yield name, _VALUES[outcome]
        else:
            raise InputError(
                f'in column "{name}", {cell!r} is not an outcome. '
                "Write yes, no or unknown, or leave it blank if it has not been asked yet."
            )


def _without_old_advice(source: Source) -> Source:
    """A sheet is filled in and advised on again, so the earlier advice must give way."""
    if source.columns is not None and not set(ADDED) & set(source.columns):
        return source

    def records() -> Iterator[Record]:
        for record in source.records:
            fields = {name: cell for name, cell in record.fields.items() if name not in ADDED}
            yield Record(record.unit, record.number, fields, dict(fields), record.unread)

    columns = source.columns and [name for name in source.columns if name not in ADDED]
    return replace(
        source,
        format=source.format if source.separator else None,
        records=records(),
        restore=dict,
        columns=columns,
        schema=None,
    )


def _check_columns(program: Program, source: Source) -> None:
    """A misspelt heading would have every case buy its test again."""
    if source.columns is None:
        return
    headings = {heading.casefold() for heading in source.columns}
    spare = [heading for heading in source.columns if heading not in program.index]
    for unit, name in enumerate(program.names):
        function = program.units[unit].function
        is_read = isinstance(function, Column) or (
            program.is_check(unit) and not isinstance(function, Threshold)
        )
        if is_read and name.casefold() not in headings:
            hint = suggest(name, spare)
            message = f'{source.name} has no column "{name}", so no case has bought it.'
            if hint.startswith("Did"):
                raise InputError(f'{message} {hint} If not, add an empty column "{name}".')
            warnings.warn(message, InputWarning, stacklevel=1)
