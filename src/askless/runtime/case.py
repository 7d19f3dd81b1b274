"""One item on its way to an answer. Executors only make the calls that it asks for."""

from collections.abc import Mapping
from typing import Any, Protocol

from askless.budget.ledger import Ticket
from askless.errors import InputError, suggest
from askless.logic.outcomes import ANSWERS, FAILED, Outcomes, members, truth
from askless.runtime.billing import Result
from askless.runtime.decision import Decision
from askless.runtime.program import Program
from askless.runtime.steps import Step


class Auditor(Protocol):
    """The error budget, as a case sees it."""

    def offer(self, outcomes: Outcomes) -> Ticket | None: ...

    def resolve(self, ticket: Ticket, exact: bool | None) -> None: ...


class Case:
    """Holds each result, so that nothing runs twice, and moves along the plan's steps."""

    __slots__ = (
        "asked",
        "auditor",
        "calls",
        "cost",
        "errors",
        "item",
        "program",
        "step",
        "ticket",
        "values",
    )

    def __init__(self, program: Program, item: Any, step: Step) -> None:
        self.program = program
        self.item = item
        self.step = step
        self.values: dict[int, Any] = {}
        self.errors: dict[int, Exception] = {}
        self.asked: list[int] = []
        self.calls: list[tuple[int, Result]] = []
        self.cost = 0.0
        self.auditor: Auditor | None = None
        """Set while the case may still take a shortcut, or is auditing one."""
        self.ticket: Ticket | None = None

    def recall(self, known: Mapping[str, Any]) -> None:
        """Start from results that were already paid for."""
        outcomes = Outcomes()
        for name, value in known.items():
            if (unit := self.program.index.get(name)) is None:
                hint = suggest(str(name), self.program.names)
                raise InputError(f'known= names "{name}", which the rule does not use. {hint}')
            self.values[unit] = value
            if self.program.is_check(unit):
                outcomes = outcomes.after(unit, truth(value))
        self.step = self.step.tree.start(outcomes)

    def next_unit(self) -> int | None:
        """The check or resource to call now, or None when there is nothing more to ask."""
        while (check := self.step.check) is not None:
            if self.auditor is not None:
                self.ticket = self.ticket or self.auditor.offer(self.step.outcomes)
                if self.ticket and not self.ticket.audited:
                    return None
            unit = self.first_missing(check)
            if unit not in self.errors:
                return unit
            self.errors[check] = self.errors[unit]
            self.advance(FAILED)
        if self.auditor is not None and self.ticket:
            self.auditor.resolve(self.ticket, self.answer)
        return None

    def first_missing(self, unit: int) -> int:
        """The first resource that a unit still lacks, or else the unit itself."""
        for resource in self.program.arguments[unit]:
            if resource not in self.values:
                return self.first_missing(resource)
        return unit

    def arguments(self, unit: int) -> list[Any]:
        """The item, and the resources that a unit takes."""
        return [self.item, *map(self.values.__getitem__, self.program.arguments[unit])]

    def receive(self, unit: int, result: Result) -> None:
        """Keep what a call gave. A check's value with no truth value is its failure."""
        self.calls.append((unit, result))
        if result.error is not None:
            self.errors[unit] = result.error
            return
        if self.program.is_check(unit):
            try:
                outcome = truth(result.value)
            except Exception as error:
                self.errors[unit] = error
                return
            self.advance(outcome)
        self.values[unit] = result.value

    def advance(self, outcome: int) -> None:
        assert self.step.check is not None
        self.asked.append(self.step.check)
        self.step = self.step.after(outcome)

    @property
    def answer(self) -> bool | None:
        return None if self.step.value is None else ANSWERS[self.step.value]

    def failure(self) -> Exception:
        """The exception of the first-written failed check that the answer depends on."""
        check = next(members(self.step.failures))
        error, unit = self.errors[check], self.first_missing(check)
        note = f"Raised by {self.program.describe(unit)}"
        note += "." if unit == check else f", which {self.program.describe(check)} needs."
        # Unlike add_note, this works on frozen exceptions too.
        if note not in (notes := vars(error).setdefault("__notes__", [])):
            notes.append(note)
        return error

    def decision(self) -> Decision:
        names, outcomes = self.program.names, self.step.outcomes
        because = self.step.certificate if self.step.exact else outcomes.asked & ~outcomes.failed
        return Decision(
            item=self.item,
            value=self.answer,
            because={names[i]: ANSWERS[outcomes.of(i)] for i in members(because)},
            asked=tuple(names[check] for check in self.asked),
            values={names[unit]: value for unit, value in self.values.items()},
            errors={names[unit]: error for unit, error in self.errors.items()},
            cost=self.cost,
            exact=self.step.exact,
        )
