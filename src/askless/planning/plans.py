"""Plans: each says what to ask next, given an item's outcomes so far."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate
from operator import or_
from typing import Protocol

from askless.logic.formula import Formula
from askless.logic.outcomes import members
from askless.logic.status import Status


class Plan(Protocol):
    """A hashable function of an item's status alone, so that its choices can be cached."""

    @property
    def order(self) -> tuple[int, ...]:
        """Every check once, in the sequence that describes the plan best."""

    def choose(self, status: Status) -> int | None:
        """An allowed check to ask, or None once nothing is askable."""


@dataclass(frozen=True)
class Order:
    """Ask the earliest check that still matters and that its guard allows."""

    order: tuple[int, ...]

    def choose(self, status: Status) -> int | None:
        return self.first(status.askable)

    def first(self, checks: int) -> int | None:
        """The earliest of a mask of checks."""
        if not checks:
            return None
        return self.order[bisect_left(self._prefixes, 1, key=lambda prefix: prefix & checks)]

    @cached_property
    def _prefixes(self) -> list[int]:
        return list(accumulate((1 << check for check in self.order), or_))


@dataclass(frozen=True)
class Written:
    """Short-circuit from left to right, as Python does."""

    order: tuple[int, ...]

    def choose(self, status: Status) -> int | None:
        return status.first_written()


@dataclass(frozen=True)
class Everything:
    """Ask every check that its guard allows, whether or not it matters."""

    order: tuple[int, ...]

    def choose(self, status: Status) -> int | None:
        return next(members(status.allowed), None)


def written(formula: Formula) -> Plan:
    """The plan that follows the expression's text."""
    order = tuple(range(len(formula.checks)))
    # The two differ only where a check is mentioned twice, and an order is quicker to follow.
    return Order(order) if formula.expression.size == len(order) else Written(order)


def arrange(formula: Formula, checks: Iterable[int]) -> tuple[int, ...]:
    """The nearest runnable order: `always` checks lead, and guards precede what they guard.

    Checks that are left out follow in written order.
    """
    preferred = tuple(dict.fromkeys([*checks, *range(len(formula.checks))]))
    if not (formula.guards or formula.always):
        return preferred
    position = {check: at for at, check in enumerate(preferred)}
    placed: dict[int, None] = {}

    def place(check: int) -> None:
        if check not in placed:
            guards = members(formula.guard_checks.get(check, 0))
            for guard in sorted(guards, key=position.__getitem__):
                place(guard)
            placed[check] = None

    wanted = reduce(or_, map(formula.mentions, formula.always), 0)
    for check in (*members(wanted), *preferred):
        place(check)
    return tuple(placed)


def next_check(plan: Plan, status: Status) -> int | None:
    """What to ask next. `always` checks come first: they are paid for anyway, and may settle."""
    return next(members(status.wanted)) if status.wanted else plan.choose(status)
