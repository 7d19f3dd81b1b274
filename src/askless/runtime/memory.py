"""Moves what a core has learned into a `State`, and out of one. Names are the only link."""

import numpy as np
from msgspec.structs import replace

from askless.logic.outcomes import UNASKED, members
from askless.planning.evidence import Evidence
from askless.runtime.books import total
from askless.runtime.core import Core
from askless.runtime.program import Program
from askless.runtime.state import SYMBOLS, Learned, State
from askless.strategies.strategy import Lesson


def remember(core: Core, strategy: str) -> State:
    """A snapshot that shares nothing with the core."""
    program = core.program
    with core.lock:
        core.collect()
        gauges = zip(program.names, core.meter.gauges, strict=True)
        return State(
            version=1,
            versions={unit.name: unit.version for unit in program.units},
            tallies=core.books.tallies(),
            gauges={name: replace(gauge) for name, gauge in gauges},
            strategy=strategy,
            learned=_by_name(core.strategy.lesson(), program.formula.names),
        )


def absorb(core: Core, state: State, strategy: str) -> None:
    """Add what is new in a state, for the checks and resources that it has in common."""
    program = core.program
    valid = _unchanged(program, state.versions)
    with core.lock:
        core.collect()
        new_items = core.books.absorb(state.tallies, valid)
        if not new_items:
            return
        for name in valid & state.gauges.keys():
            core.meter.absorb(program.index[name], replace(state.gauges[name]))
        # Patterns do not say whose they are, so they count by the share of items that are new.
        share = new_items / total(state.tallies.values()).items
        lesson = _by_number(state.learned, program, valid, share)
        order = lesson.order if state.strategy == strategy else ()
        core.strategy.absorb(Lesson(order, lesson.evidence), core.costs())
        core.follow_strategy()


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
    table, weights = lesson.evidence.table(len(names))
    symbols = np.frombuffer(SYMBOLS.encode(), np.uint8)
    rows = (row.tobytes().decode() for row in symbols[table])
    patterns = dict(zip(rows, weights.tolist(), strict=True))
    return Learned(list(names), [names[check] for check in lesson.order], patterns)


def _by_number(learned: Learned, program: Program, valid: set[str], share: float) -> Lesson:
    index = {name: check for name, check in program.formula.index.items() if name in valid}
    table = np.full((len(learned.patterns), len(program.checks)), UNASKED, np.uint8)
    for name, column in zip(learned.checks, zip(*learned.patterns, strict=True), strict=False):
        if name in index:
            table[:, index[name]] = list(map(SYMBOLS.index, column))
    weights = share * np.fromiter(learned.patterns.values(), np.float64)
    order = tuple(dict.fromkeys(index[name] for name in learned.order if name in index))
    return Lesson(order, Evidence.of(table, weights))
