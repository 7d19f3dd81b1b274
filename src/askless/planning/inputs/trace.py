"""A trace: every check's outcome on a sample of items, with the rule and its costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from askless.logic.outcomes import UNASKED
from askless.planning.costs import PricedRule
from askless.planning.problem import Problem
from askless.stats.sample import Floats, Sample, Table, bitsets


@dataclass(frozen=True, eq=False)
class Trace:
    """Enough to replay any strategy, and to charge it for what it asks."""

    rule: PricedRule
    table: Table
    weights: Floats | None = None
    """How many items each row stands for, where that is not one."""
    fields: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """Some of the items' fields, each with a value for each row, for a stand-in to learn from."""

    @cached_property
    def problem(self) -> Problem:
        """The rows as they are. Its costs are correct only if there are no `blanks`."""
        return Problem(self.rule.formula, self.rule.costs, Sample.of(self.table, self.weights))

    @cached_property
    def blanks(self) -> int:
        """How many outcomes are missing, not counting those that a guard forbids."""
        if self.table.max(initial=0) < UNASKED:
            return 0
        allowed = map(self.problem.complete.allowed, self.problem.checks)
        unasked = bitsets(self.table.T == UNASKED)
        return sum((rows & blank).bit_count() for rows, blank in zip(allowed, unasked, strict=True))
