"""Estimate and bound the calls that the written order would have made."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import or_

import numpy as np

from askless.logic.formula import Formula
from askless.logic.outcomes import UNASKED, members
from askless.planning.costs import Costs
from askless.planning.plans import Order, arrange, written
from askless.planning.problem import Problem, mentions
from askless.planning.ranges import Ranges
from askless.stats.evidence import Counts, Evidence, tabulate
from askless.stats.mixture import Mixture
from askless.stats.sample import Floats, Sample, flags, rows_with


def written_calls(
    formula: Formula, needs: Sequence[int], evidence: Evidence, prior: Floats, known: int
) -> list[float]:
    """An estimate of the calls of each unit. It is exact if the items ran in written order.

    `known` is a mask of the checks whose outcomes the caller supplied.
    """
    checks, items = len(formula.checks), evidence.total
    if not (checks and items):
        return [0.0] * len(needs)
    # A whole number of copies of each item keeps the patterns' proportions exactly.
    rows = min(round(items) * math.ceil(1024 / items), 16_384, (1 << 22) // checks)
    sample = Mixture(*evidence.table(checks), prior).sample(rows, np.random.default_rng(0))
    due = [not known >> unit & 1 for unit in range(len(needs))]
    one_each = Costs([items * each for each in due], [needs[i] * due[i] for i in range(checks)])
    return Problem(formula, one_each, sample).spending(written(formula))


def written_call_bounds(
    formula: Formula, needs: Sequence[int], counts: Counts, known: int
) -> tuple[list[int], list[int]]:
    """The fewest and the most calls of each unit, whatever the unasked checks would have said.

    An unasked check settles least if it counts as neither true nor false, and most if as both.
    """
    table = tabulate(list(counts), len(formula.checks))
    neither, blanks = Sample.of(table), rows_with(table, UNASKED)
    both = replace(
        neither, true=[*map(or_, neither.true, blanks)], false=[*map(or_, neither.false, blanks)]
    )

    def calls(asked: list[int]) -> list[int]:
        called = [0] * len(needs)
        for check, rows in enumerate(asked):
            if not known >> check & 1:
                for unit in (check, *members(needs[check])):
                    called[unit] |= rows
        return list(map(int, flags(called, len(table)) @ np.array([*counts.values()])))

    surely, possibly = _asked_bounds(formula, neither, both, known)
    return calls(surely), calls(possibly)


def _asked_bounds(
    formula: Formula, neither: Sample, both: Sample, known: int
) -> tuple[list[int], list[int]]:
    """For each check, the rows in which the written order surely asks it, and possibly does."""
    checks = range(len(formula.checks))
    if formula.clause is not None:  # The same, in linear time.
        order = Order(arrange(formula, members(known)))
        free = Costs([0.0] * len(checks), [0] * len(checks))
        return Problem(formula, free, both).calls(order), Problem(formula, free, neither).calls(
            order
        )
    times = Counter(check for check, _ in mentions(formula))
    surely = [neither.rows * (known >> check & 1) for check in checks]
    possibly, seen = surely.copy(), surely.copy()
    for check, above in mentions(formula):
        least, most = Ranges(formula, neither, seen), Ranges(formula, both, possibly)
        surely[check] |= least.allowed(check) & ~most.any_settled(above)
        possibly[check] |= most.allowed(check) & ~least.any_settled(above)
        # Where a check's only mention is skipped, its outcome can change nothing.
        seen[check] = (possibly if times[check] == 1 else surely)[check]
    return surely, possibly
