"""One item on its way to an answer. Executors only make the calls that it asks for."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from askless.budget.ledger import Ticket
from askless.errors import InputError, suggest
from askless.logic.outcomes import ANSWERS, FAILED, Outcomes, members, truth
from askless.planning.plans import Order
from askless.runtime.calls.invoke import Result
from askless.runtime.decision import Decision
from askless.runtime.program import Program
from askless.runtime.steps import Step, Tree


class Warden(Protocol):
    """The error budget and the spending cap, as a case sees them."""

    def offer(self, outcomes: Outcomes) -> Ticket | None: ...

    def resolve(self, ticket: Ticket, exact: bool | None) -> None: ...

    def reserve(self, cases: "Sequence[Case]", unit: int) -> bool: ...


class Case:
    """Holds each result, so that nothing runs twice, and moves along the plan's steps."""

    def __init__(
        self, program: Program, item: Any, step: Step, warden: Warden | None = None
    ) -> None:
        self.program = program
        self.item = item
        self.step = step
        self.values: dict[int, Any] = {}
        self.errors: dict[int, Exception] = {}
        self.asked: list[int] = []
        self.calls: list[tuple[int, Result]] = []
        """Those that are not yet paid for."""
        self.cost = 0.0
        self.shared: set[int] = set()
        """Units whose batches have set off with it, and may outlive it."""
        self.warden = warden
        self.ticket: Ticket | None = None
        self.stopped = False
        """Whether it waits at a shortcut, for the ledger to let its answer out."""
        self.reason: str | None = None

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
        warden = self.warden
        while (check := self.step.check) is not None:
            if warden is not None and self.ticket is None:
                self.ticket = warden.offer(self.step.outcomes)
                self.stopped = self.ticket is not None and not self.ticket.audited
            if self.stopped:
                return None
            if (unit := self.unit_for(check)) is None:
                continue
            if warden is None or warden.reserve([self], unit):
                return unit
            self.give_up(f"Calling the {self.program.describe(unit)} would pass max_spend.")
        if warden is not None and self.ticket is not None:
            warden.resolve(self.ticket, self.answer)
        return None

    def unit_for(self, check: int) -> int | None:
        """What to call next for a check. If a resource has failed, so has the check."""
        unit = self.first_missing(check)
        if unit not in self.errors:
            return unit
        self.errors[check] = self.errors[unit]
        self.advance(check, FAILED)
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
        """Keep what a call gave, and owe what it cost."""
        self.calls.append((unit, result))
        self.store(unit, result)

    def store(self, unit: int, result: Result) -> None:
        """Keep what a call gave. A check's value with no truth value is its failure."""
        error, outcome = result.error, FAILED
        is_check = self.program.is_check(unit)
        if error is None and is_check:
            try:
                outcome = truth(result.value)
            except Exception as raised:
                error = raised
        if error is None:
            self.values[unit] = result.value
        else:
            self.errors[unit] = error
        if is_check:
            self.advance(unit, outcome)

    def advance(self, check: int, outcome: int) -> None:
        step = self.step
        self.asked.append(check)
        self.step = step.after(outcome) if check == step.check else step.aside(check, outcome)

    def stop_exploring(self) -> None:
        """From here on ask only what matters, whatever the plan would like to learn."""
        step, plan = self.step, self.step.tree.plan
        if not isinstance(plan, Order):
            tree = Tree(self.program.formula, Order(plan.order))
            self.step = Step(tree, step.outcomes, step.known)

    def give_up(self, reason: str) -> None:
        """Stop asking. The answer is unknown, unless only `always` checks were left."""
        self.stopped = False
        if self.step.value is None:
            self.reason = reason
        self.step = self.step.cut(None) if self.reason else self.step.ended()

    @property
    def progress(self) -> int:
        return len(self.values) + len(self.errors)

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
            reason=self.reason,
        )
