"""Moves what a core has learned into a `State`, and out of one. Names are the only link."""

import hashlib
from dataclasses import astuple

from msgspec.structs import replace

from askless.budget.terms import Budget
from askless.logic.outcomes import members
from askless.runtime.costs.counters import total
from askless.runtime.engine import Core
from askless.runtime.program import Program
from askless.runtime.state import Learned, State
from askless.stats.spelling import read_spelled, spell
from askless.strategies.strategy import Lesson


def remember(core: Core, strategy: str) -> State:
    """A snapshot that shares nothing with the core."""
    program = core.program
    with core.lock:
        core.collect()
        gauges = zip(program.names, core.meter.gauges, strict=True)
        state = State(
            version=1,
            versions={unit.name: unit.version for unit in program.units},
            tallies=core.books.tallies(),
            gauges={name: replace(gauge) for name, gauge in gauges},
            strategy=strategy,
            learned=_by_name(core.strategy.lesson(), program.formula.names),
        )
        if governor := core.governor:
            state.exact_answers = _by_name(Lesson((), governor.evidence), program.formula.names)
            state.ledger = governor.ledger.save(_subject(program, governor.budget))
        return state


def absorb(core: Core, state: State, strategy: str) -> None:
    """Add what is new in a state, for the checks and resources that it has in common."""
    program = core.program
    valid = _unchanged(program, state.versions)
    with core.lock:
        core.collect()
        money_before, seconds_before = core.books.inherited_cost()
        new_items = core.books.absorb(state.tallies, valid)
        money, seconds = core.books.inherited_cost()
        core.money += money - money_before
        core.seconds += seconds - seconds_before
        if not new_items:
            return
        combined = total(state.tallies.values())
        core.meter.priced |= any(
            combined.units[name].money for name in valid & combined.units.keys()
        )
        for name in valid & state.gauges.keys():
            core.meter.absorb(program.index[name], replace(state.gauges[name]))
        core.inherited_items += new_items
        # Patterns do not say whose they are, so they count by the share of items that are new.
        share = new_items / combined.items
        lesson = _by_number(state.learned, program, valid, share)
        order = lesson.order if state.strategy == strategy else ()
        core.strategy.absorb(Lesson(order, lesson.evidence), core.costs())
        core.follow_strategy()
        if core.governor and state.exact_answers:
            exact = _by_number(state.exact_answers, program, valid, share)
            core.governor.evidence.add(exact.evidence.weights)


def resume_ledger(core: Core, state: State) -> None:
    """Continue a saved ledger, unless the expression or the budget has changed."""
    governor, saved = core.governor, state.ledger
    if governor and saved and saved.subject == _subject(core.program, governor.budget):
        governor.ledger.resume(saved)


def _subject(program: Program, budget: Budget) -> str:
    checks = [(str(check.when), check.otherwise, check.exact) for check in program.checks]
    versions = [(unit.name, unit.version) for unit in program.units]
    subject = (str(program.formula.expression), checks, versions, astuple(budget))
    return hashlib.sha256(repr(subject).encode()).hexdigest()


def _unchanged(program: Program, versions: dict[str, str | None]) -> set[str]:
    """The units that have the same version as before, as do all the resources that they need."""
    changed = sum(
        (versions.get(unit.name, unit.version) != unit.version) << number
        for number, unit in enumerate(program.units)
    )
    stale = [number for number, needs in enumerate(program.needs) if needs & changed]
    discarded = {program.names[number] for number in (*members(changed), *stale)}
    return (versions.keys() & program.names) - discarded


def _by_name(lesson: Lesson, names: list[str]) -> Learned:
    patterns = spell(*lesson.evidence.table(len(names)))
    return Learned(list(names), [names[check] for check in lesson.order], patterns)


def _by_number(learned: Learned, program: Program, valid: set[str], share: float) -> Lesson:
    index = {name: check for name, check in program.formula.index.items() if name in valid}
    patterns = {pattern: share * weight for pattern, weight in learned.patterns.items()}
    order = tuple(dict.fromkeys(index[name] for name in learned.order if name in index))
    return Lesson(order, read_spelled(patterns, learned.checks, index, len(program.checks)))
