"""One item on its way to an answer."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from askless.errors import InputError, suggest
from askless.logic.outcomes import ANSWERS, FAILED, Outcomes, members
from askless.options import amount
from askless.planning.plans import Order
from askless.runtime.cache import ResultCache
from askless.runtime.calls.invoke import REFUSED, Result
from askless.runtime.calls.outcomes import WrongReturn, outcome_of
from askless.runtime.decision import Decision
from askless.runtime.labels import plain_label
from askless.runtime.program import Program
from askless.runtime.steps import Step, StepTree
from askless.stand_ins.features import Features
from askless.stand_ins.stand_in import ItemPrediction
from askless.store.reasons import Reasoned, bare

_GOING_ON = (
    'Call again to pay only for what is missing, or give on_error="unknown" to pass over such rows.'
)

Errand = Callable[["Evaluation"], int | None]
"""Says what to call next for a row of a whole table, which follows no policy and gets no ticket."""


class Refusal(InputError):
    """The cap has no room for an item's features."""


class Tagged(NamedTuple):
    """An item on its way to any executor, with what a job knows of it. Checks see only `item`."""

    item: Any
    tag: Any
    known: Mapping[str, Any] | None = None


def untagged(item: Any) -> Any:
    return item.item if type(item) is Tagged else item


class Evaluation:
    """Keeps each result, so that nothing runs twice, and moves along the plan's steps."""

    # Only rules with a cache, or with prices that depend on the item, fill these in.
    keys: Mapping[int, bytes | Exception] = MappingProxyType({})
    prices: Mapping[int, float | Exception] = MappingProxyType({})
    tag: Any = None  # Only jobs fill it in.
    errand: Errand | None = None
    place: int | None = None
    """In a whole table, if it has failed."""
    guess: Any = None
    """The label that a shortcut gives."""
    chance: float | None = None
    """That its shortcut is right."""

    def __init__(self, program: Program, item: Any, step: Step) -> None:
        self.program = program
        self.item = item
        self.step = step
        self.values: dict[int, Any] = {}
        self.errors: dict[int, Exception] = {}
        self.asked: list[str] = []
        self.hits: dict[int, float] = {}
        """The results that came from the cache, with what each had cost."""
        self.cost = 0.0
        self.rule_cost = 0.0
        """The same without the features."""
        self.is_next = False
        """Whether its answer is the next to go out. Until then a shortcut must wait."""
        self.has_own_order = False
        self.visit: ItemPrediction | None = None
        self.lacks_features = False
        """Whether a feature has failed, which costs the item its shortcut."""
        self.reason: str | None = None
        self.capped = False

    def start_from(self, known: Mapping[str, Any], cache: ResultCache | None = None) -> None:
        """Take results that were already paid for: from the caller, and then from the cache."""
        program = self.program
        for name, value in known.items():
            if (unit := program.index.get(name)) is None:
                hint = suggest(str(name), program.names)
                raise InputError(f'known= names "{name}", which the rule does not use. {hint}')
            self.values[unit] = value
        if cache:
            self.keys = cache.keys(self.item)
            for unit, key in self.keys.items():
                if unit not in self.values and isinstance(key, bytes) and (hit := cache.get(key)):
                    self.values[unit], self.hits[unit] = hit
        outcomes = Outcomes()
        for check in filter(program.is_check, self.values):
            try:
                outcome = outcome_of(self.values[check], program.units[check])
            except WrongReturn as error:
                cached = "the cache, so it needs a new version="
                source = cached if check in self.hits else "known="
                raise WrongReturn(f"{error} The value came from {source}.") from None
            outcomes = outcomes.after(check, outcome)
        self.step = self.step.tree.at(outcomes, outcomes.asked)

    def work_out_prices(self) -> None:
        """For the units whose price depends on the item. An error matters only if one is called."""
        prices: dict[int, float | Exception] = {}
        for unit in self.program.priced_by_item:
            function = self.program.units[unit]
            try:
                assert function.price_of is not None
                price = 0 if unit in self.values else function.price_of(self.item)
                prices[unit] = amount(price, f'The cost of "{function.name}"')
            except Exception as error:
                prices[unit] = error
        self.prices = prices

    def unit_for(self, check: int) -> int | None:
        """What to call next for a check. If a resource has failed, so has the check."""
        unit = self.first_missing(check)
        if unit not in self.errors:
            return unit
        self.errors[check] = self.errors[unit]
        self._advance(check, FAILED)
        return None

    def unit_for_features(self) -> int | None:
        """What to call next for the item's features. None once they are there, or have failed."""
        unit = self.first_missing(self.program.reader_unit)
        return None if unit in self.errors or unit in self.values else unit

    def take_features(self) -> Features | None:
        """Hand over the features, unless they have failed."""
        features: Features | None = self.values.pop(self.program.reader_unit, None)
        self.lacks_features = features is None
        return features

    def first_missing(self, unit: int) -> int:
        """The first resource that a unit still lacks, or else the unit itself."""
        for resource in self.program.arguments[unit]:
            if resource not in self.values:
                return self.first_missing(resource)
        return unit

    def arguments(self, unit: int) -> list[Any]:
        """The item, and the resources that a unit takes."""
        needs = self.program.arguments[unit]
        return [self.item, *(bare(self.values[at]) for at in needs)] if needs else [self.item]

    def add_cost(self, unit: int, cost: float) -> None:
        self.cost += cost
        if unit < self.program.rule_units:
            self.rule_cost += cost

    def store(self, unit: int, result: Result) -> None:
        """Keep what a call gave. A check fails if its value is not an outcome."""
        if result is REFUSED:
            reason = f"Calling the {self.program.describe(unit)} would pass max_spend."
            if unit < self.program.rule_units:
                self.give_up(reason)
                self.capped = self.reason is not None
            else:  # The item can do without its features.
                self.errors[unit] = Refusal(reason)
            return
        error, outcome = result.error, FAILED
        is_check = self.program.is_check(unit)
        if error is None and is_check:
            try:
                check = self.program.units[unit]
                outcome = outcome_of(result.value, check, charged=bool(result.charged))
            except Exception as raised:
                error = raised
        if error is None:
            self.values[unit] = result.value
        else:
            self.errors[unit] = error
        if is_check and unit in self.hits:  # It was bought meanwhile, so it too comes free.
            step = self.step
            self.step = step.tree.at(step.outcomes.after(unit, outcome), step.known | 1 << unit)
        elif is_check:
            self._advance(unit, outcome)

    def follow(self, tree: StepTree) -> None:
        """Go on by another plan."""
        self.step = tree.at(self.step.outcomes, self.step.known)

    def stop_exploring(self) -> None:
        """From here on ask only what matters, whatever the plan would like to learn."""
        if not isinstance(plan := self.step.tree.plan, Order):
            self.follow(StepTree(self.program.formula, Order(plan.order)))

    def give_up(self, reason: str) -> None:
        """Stop asking. The answer is unknown, unless only `always` checks were left."""
        if self.step.value is None:
            self.reason = reason
        self.step = self.step.cut(None) if self.reason else self.step.ended()

    @property
    def outcomes(self) -> Outcomes:
        return self.step.outcomes

    @property
    def calls_made(self) -> int:
        return len(self.values) + len(self.errors)

    @property
    def answer(self) -> Any:
        if self.program.gives_labels:
            return plain_label(self.values.get(0, self.guess))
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
        if self.place is not None:  # A batch's rows share its error.
            notes[:] = [each for each in notes if not each.endswith(_GOING_ON)]
            notes.append(
                f"It failed on row {self.place} of the table, counting from 0. {_GOING_ON}"
            )
        return error

    def decision(self) -> Decision:
        names = self.program.names
        values, reasons = {names[unit]: value for unit, value in self.values.items()}, {}
        if self.program.gives_reasons:
            reasons = {name: each.reason for name, each in values.items() if type(each) is Reasoned}
            values = {name: bare(each) for name, each in values.items()}
        return Decision(
            item=self.item,
            value=self.answer,
            because=self.step.because.copy(),
            asked=tuple(self.asked),
            values=values,
            reasons=reasons,
            errors={names[unit]: error for unit, error in self.errors.items()},
            cost=self.cost,
            exact=self.step.exact,
            chance=self.chance,
            reason=self.reason,
            cached=tuple(names[unit] for unit in self.hits) if self.hits else (),
        )

    def _advance(self, check: int, outcome: int) -> None:
        step = self.step
        self.asked.append(self.program.names[check])
        self.step = step.after(outcome) if check == step.check else step.aside(check, outcome)
