"""What has been found out about each row, so that it needs an `Evaluation` only while it is bought.

Most rows of a large table have had only the same few cheap checks, and so share one trail.
"""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.logic.outcomes import Outcomes
from askless.runtime.steps import Step

_SHARED = {bool, np.bool_, int, type(None)}
_MOST_SHARED = 1 << 16


class Trail(NamedTuple):
    step: Step
    values: dict[int, Any]
    errors: dict[int, Exception]
    asked: tuple[str, ...] = ()
    hits: tuple[int, ...] = ()
    reason: str | None = None


class Trails:
    """Each row's trail, its cost so far, and its group: the rows with the same outcomes."""

    def __init__(self, rows: int, root: Step) -> None:
        self.numbers, self.groups = np.zeros(rows, np.int32), np.zeros(rows, np.int32)
        self.costs = np.zeros(rows)
        self.all = [Trail(root, {}, {})]
        self.outcomes = [root.outcomes]
        """Those of each group."""
        self._numbers: dict[Hashable, int] = {}
        self._groups: dict[Outcomes, int] = {root.outcomes: 0}

    def __getitem__(self, row: int) -> Trail:
        return self.all[self.numbers.item(row)]

    def __setitem__(self, row: int | Integers, trail: Trail) -> None:
        number, step = len(self.all), trail.step
        if not trail.errors and (values := _hashable(trail.values)) is not None:
            if len(self._numbers) > _MOST_SHARED:
                self._numbers.clear()
            key = step.outcomes, step.known, step.check, step.exact, values, *trail[3:]
            number = self._numbers.setdefault(key, number)
        if number == len(self.all):
            self.all.append(trail)
        group = self._groups.setdefault(step.outcomes, len(self.outcomes))
        if group == len(self.outcomes):
            self.outcomes.append(step.outcomes)
        self.numbers[row], self.groups[row] = number, group


def _hashable(values: Mapping[int, Any]) -> Hashable:
    kinds = (*map(type, values.values()),)
    return (kinds, *values.items()) if _SHARED.issuperset(kinds) else None
