"""A rule's totals. Each copy counts under a name of its own, so merging counts history once."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from functools import reduce
from operator import add, or_
from typing import TypeVar

import numpy as np
from msgspec.structs import astuple, replace

from askless.logic.outcomes import FAILED, MAYBE, Outcomes, members
from askless.planning.baseline import written_call_bounds, written_calls
from askless.runtime.program import Program
from askless.runtime.state import Counted, Kind, Tally
from askless.runtime.steps import Step
from askless.stats.evidence import Evidence
from askless.store.results import Spending

Each = TypeVar("Each")

KINDS: tuple[Kind, ...] = ("false", "unknown", "true", "failed")

_MAX_TALLIES = 256
_MAX_EXITS = 1024
_MAX_KNOWN_SETS = 64
_ARCHIVE = "+"  # ends the name of a tally that sums every tally named up to it


class Counters:
    """This copy's running totals, and the last known totals of the copies merged into it."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._others: dict[str, Tally] = {}
        self._open()

    def count(self, step: Step, items: int, typical: bool) -> None:
        """Add items that ended at a step.

        An item with its own order is not `typical`: which checks it asked depends on its features,
        so it would mislead the estimate of the written order. The others stand in for it there.
        """
        self._exits[step, typical] += items
        if len(self._exits) > _MAX_EXITS:
            self._flush()

    def discount(self, step: Step, copies: int) -> None:
        """Some of the items that ended at a step were copies of another, and made no call."""
        self._add_outcomes(step, -copies)

    def count_ahead(self, step: Step) -> None:
        """An item that is delivered later will have these results for free."""
        self._add_outcomes(step, 1)
        asked = step.outcomes.asked & ~step.known
        for unit in members(reduce(or_, (self._program.needs[at] for at in members(asked)), asked)):
            self._units[unit].ahead += 1

    def spend(self, unit: int, calls: int, money: float, seconds: float, failed: bool) -> None:
        """Add calls of one unit, and what they cost in all."""
        counted = self._units[unit]
        if money:  # Compiled code corrects a price by a charge, which may be negative.
            counted.money = max(counted.money + money, 0.0)
        counted.seconds += seconds
        if self._program.is_check(unit):
            return
        if failed:
            counted.failed += calls
        else:
            counted.true += calls

    def assume(self, unit: int, money: float) -> None:
        """Note that some of what was spent is only what a failed call is taken to have cost."""
        self._units[unit].assumed += money

    def count_extras(self, hits: Mapping[int, float], capped: int) -> None:
        """Add an item's cache hits, and whether the spending cap left it undecided."""
        self._capped += capped
        for unit, cost in hits.items():
            self._units[unit].hits += 1
            self._units[unit].saved += cost

    def note_change(self) -> None:
        """Mark a change in the stream, so that no estimate mixes items from both sides of it."""
        self._flush()
        self._estimate_written_calls()

    def tallies(self) -> dict[str, Tally]:
        """Every copy's totals, this one's included."""
        self._flush()
        units = zip(self._program.names, self._with_written_calls(), strict=True)
        own = Tally(dict(self._answers), dict(units), self._capped)
        return {**self._others, self.name: own} if any(_extent(own)) else dict(self._others)

    def absorb(self, tallies: Mapping[str, Tally], valid: Collection[str]) -> int:
        """Take in other copies' totals for the `valid` names. Returns how many items are new."""
        before = sum(tally.items for tally in self._others.values())
        for name, tally in tallies.items():
            if name != self.name and _extent(tally) > _extent(self._others.get(name, Tally())):
                units = {unit: counted for unit, counted in tally.units.items() if unit in valid}
                gone = [counted for unit, counted in tally.units.items() if unit not in valid]
                retired = _cost_of([tally.retired, *gone])
                self._others[name] = replace(tally, units=units, retired=retired)
        self._others = unarchived(self._others)
        return sum(tally.items for tally in self._others.values()) - before

    def forget(self, copies: Iterable[str]) -> None:
        for name in copies:
            self._others.pop(name, None)

    def own_cost(self, unit: int) -> tuple[str, float, float]:
        """This copy's name, and the money and the seconds that it has spent on a unit."""
        return self.name, self._units[unit].money, self._units[unit].seconds

    def inherited_costs(self) -> dict[str, tuple[float, float]]:
        """The money and the seconds that each other copy has spent."""
        costs = {name: _cost_of([t.retired, *t.units.values()]) for name, t in self._others.items()}
        return {name: (cost.money, cost.seconds) for name, cost in costs.items()}

    def branch(self) -> None:
        """Go on under a new name, as a forked process must."""
        self._others = self.tallies()
        self._open()

    def _open(self) -> None:
        self.name = f"{time.time_ns():016x}{secrets.token_hex(6)}"
        self._exits: Counter[tuple[Step, bool]] = Counter()
        self._untypical = self._capped = 0
        # The items since the stream last changed, by the checks whose outcomes came free.
        self._recent: defaultdict[int, Evidence] = defaultdict(Evidence)
        self._answers = dict.fromkeys(KINDS, 0)
        self._units = [Counted() for _ in self._program.units]

    def _flush(self) -> None:
        self._bound_written_calls()
        for (step, typical), items in self._exits.items():
            if not typical:
                self._untypical += items
            elif not _given_up(step):
                self._recent[step.known].add({step.outcomes: items})
            else:  # Giving up on an item is no saving.
                for check in members(step.outcomes.asked & ~step.known):
                    self._units[check].written_calls += items
            unsettled = FAILED if step.failures else KINDS.index("unknown")
            self._answers[KINDS[unsettled if step.value is None else step.value]] += items
            self._add_outcomes(step, items)
            for check in members(step.certificate):
                self._units[check].decided += items
        self._exits.clear()
        if len(self._recent) > _MAX_KNOWN_SETS:
            self._estimate_written_calls()

    def _add_outcomes(self, step: Step, items: int) -> None:
        for kind, mask in zip(KINDS, step.outcomes, strict=True):
            for check in members(mask & ~step.known):
                unit = self._units[check]
                setattr(unit, kind, getattr(unit, kind) + items)

    def _bound_written_calls(self) -> None:
        program = self._program
        by_known: defaultdict[int, Counter[Outcomes]] = defaultdict(Counter)
        for (step, _), items in self._exits.items():
            if not _given_up(step):
                by_known[step.known][step.outcomes] += items
                continue
            asked = step.outcomes.asked & ~step.known
            called = reduce(or_, (program.needs[check] for check in members(asked)), asked)
            for unit, counted in enumerate(self._units):
                if called >> unit & 1:
                    counted.written_surely += items
                else:
                    counted.written_surely_not += items
        for known, counts in by_known.items():
            bounds = written_call_bounds(program.formula, program.needs, counts, known)
            items = counts.total()
            for counted, fewest, most in zip(self._units, *bounds, strict=True):
                counted.written_surely += fewest
                counted.written_surely_not += items - most

    def _estimate_written_calls(self) -> None:
        self._units = self._with_written_calls()
        if self._recent:
            self._untypical = 0
        self._recent.clear()

    def _with_written_calls(self) -> list[Counted]:
        """The totals, with the calls that the written order would have made on the recent items."""
        program = self._program
        checks = self._units[: len(program.checks)]
        rates = np.array([(each.true + 0.5) / (each.true + each.false + 1) for each in checks])
        calls = np.zeros(len(self._units))
        for known, evidence in self._recent.items():
            calls += written_calls(program.formula, program.needs, evidence, rates, known)
        calls *= 1 + self._untypical / (sum(each.total for each in self._recent.values()) or 1)
        return [
            replace(counted, written_calls=counted.written_calls + more)
            for counted, more in zip(self._units, calls.tolist(), strict=True)
        ]


def total(tallies: Iterable[Tally]) -> Tally:
    """The sum of some tallies."""
    result = Tally(dict.fromkeys(KINDS, 0))
    for tally in tallies:
        result.capped += tally.capped
        result.retired = _cost_of([result.retired, tally.retired])
        for kind, items in tally.answers.items():
            result.answers[kind] += items
        for name, counted in tally.units.items():
            so_far = astuple(result.units.get(name, Counted()))
            result.units[name] = Counted(*map(add, so_far, astuple(counted)))
    return result


def archived(tallies: Mapping[str, Tally]) -> dict[str, Tally]:
    """The same totals with the oldest summed into one, so that a file does not grow for ever."""
    names = sorted(tallies)
    old, recent = names[:-_MAX_TALLIES], names[-_MAX_TALLIES:]
    archive = (
        {old[-1].rstrip(_ARCHIVE) + _ARCHIVE: total(map(tallies.__getitem__, old))} if old else {}
    )
    return archive | {name: tallies[name] for name in recent}


def unarchived(by_copy: dict[str, Each]) -> dict[str, Each]:
    """Without the copies that the latest archive has summed."""
    archive = max((name for name in by_copy if name.endswith(_ARCHIVE)), default="")
    return {name: each for name, each in by_copy.items() if name >= archive}


def _given_up(step: Step) -> bool:
    return not step.exact and step.value == MAYBE


def _extent(tally: Tally) -> tuple[int, float]:
    """How far a copy had got. Cancelled calls are paid for without finishing any item."""
    cost = _cost_of([tally.retired, *tally.units.values()])
    return tally.items, cost.money + cost.seconds


def _cost_of(units: Collection[Counted]) -> Counted:
    return Counted(
        money=sum(each.money for each in units), seconds=sum(each.seconds for each in units)
    )


def with_spending(tallies: Mapping[str, Tally], spending: Iterable[Spending]) -> dict[str, Tally]:
    """Tallies brought up to what a store says was spent, as after a kill."""
    result, gone = deepcopy(dict(tallies)), defaultdict[str, list[Counted]](list)
    for row in spending:
        tally, cost = (
            result.setdefault(row.copy, Tally()),
            Counted(money=row.money, seconds=row.seconds),
        )
        if row.name in tally.units or not (tally.retired.money or tally.retired.seconds):
            _raise_to(tally.units.setdefault(row.name, Counted()), cost)
        else:
            gone[row.copy].append(cost)
    for copy, costs in gone.items():
        _raise_to(result[copy].retired, _cost_of(costs))
    return result


def _raise_to(counted: Counted, cost: Counted) -> None:
    counted.money, counted.seconds = (
        max(counted.money, cost.money),
        max(counted.seconds, cost.seconds),
    )
