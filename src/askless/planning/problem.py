"""A formula, its costs and a sample: a planner's input, which also computes a plan's cost."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from askless.logic.formula import Formula, Gate, Literal, Node
from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE, Outcomes, members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Order, Plan, Written, arrange, next_check
from askless.planning.ranges import GrowingRanges, Ranges
from askless.stats.sample import Sample

_MAX_CACHED_BITS = 1 << 30
_MAX_CACHED_CHECKS = 64  # with more, orders seldom share the checks that they have passed


class Problem:
    """Sets of rows and of checks are bit masks, held in Python integers."""

    def __init__(self, formula: Formula, costs: Costs, sample: Sample) -> None:
        self.formula = formula
        self.costs = costs
        self.sample = sample
        self.checks = range(len(formula.checks))
        self.effort = 0
        """Roughly the bitwise operations so far. Unlike time, it limits a search reproducibly."""
        self._askable: dict[int, list[int]] = {}
        # Each binary digit of a weight takes about half the work of a mention.
        gates = (node for node in formula.nodes if isinstance(node, Gate))
        digits = sum(weight.bit_length() - 1 for gate in gates for weight in gate.weights)
        self._size = formula.expression.size + digits // 2

    @cached_property
    def settles(self) -> list[int] | None:
        """For a clause, the rows that each check settles."""
        clause = self.formula.clause
        return None if clause is None else [self.sample.where(literal) for literal in clause]

    @cached_property
    def complete(self) -> Ranges:
        """The formula with every check asked."""
        return Ranges(self.formula, self.sample, [self.sample.rows] * len(self.checks))

    def askable(self, passed: int) -> list[int]:
        """For each check, the rows that ask it if it comes right after a mask of checks."""
        if passed not in self._askable:
            if len(self._askable) * len(self.checks) * self.sample.size > _MAX_CACHED_BITS:
                self._askable.clear()
            seen = [self.sample.rows if passed >> check & 1 else 0 for check in self.checks]
            ranges = Ranges(self.formula, self.sample, seen)
            self._askable[passed] = rows = ranges.relevant_rows()
            for check in self.formula.guards:
                rows[check] &= ranges.allowed(check)
            self.effort += 8 * self._size
        return self._askable[passed]

    def cost(self, plan: Plan) -> float:
        """A plan's mean cost for an item."""
        return sum(self.spending(plan))

    def spending(self, plan: Plan) -> list[float]:
        """A plan's mean cost for an item, on each check and resource."""
        prices, mass = self.costs.prices, self.sample.mass
        return [price * mass(rows) for price, rows in zip(prices, self.calls(plan), strict=True)]

    def calls(self, plan: Plan) -> list[int]:
        """The rows in which a plan calls each check and resource."""
        if type(plan) is Order and plan.order == arrange(self.formula, plan.order):
            asked = self._ask_in_order(plan.order)
        elif isinstance(plan, Written):
            asked = self._ask_as_written()
        else:
            asked = self._follow(plan)
        called = asked + [0] * (len(self.costs.prices) - len(asked))
        for check, needs in enumerate(self.costs.needs):
            for resource in members(needs):
                called[resource] |= asked[check]
        self.effort += 4 * len(called)
        return called

    def split(self, rows: int, check: int) -> list[tuple[int, int]]:
        """Each outcome that a check has within some rows, with the rows that have it."""
        sample = self.sample
        kinds = {FALSE: sample.false, MAYBE: sample.unknown, TRUE: sample.true}
        parts = {outcome: rows & column[check] for outcome, column in kinds.items()}
        parts[FAILED] = rows ^ parts[FALSE] ^ parts[MAYBE] ^ parts[TRUE]
        return [(outcome, part) for outcome, part in parts.items() if part]

    def _ask_in_order(self, order: Sequence[int]) -> list[int]:
        asked = [0] * len(order)
        if self.settles is not None:
            rows = self.sample.rows
            for check in order:
                asked[check] = rows
                rows ^= rows & self.settles[check]
        elif len(order) > _MAX_CACHED_CHECKS:
            ranges = GrowingRanges(self.formula, self.sample)
            for check in order:
                asked[check] = ranges.ask(check)
            self.effort += 256 * self._size
        else:
            passed = 0
            for check in order:
                asked[check] = self.askable(passed)[check]
                passed |= 1 << check
        return asked

    def _ask_as_written(self) -> list[int]:
        asked = [0] * len(self.checks)
        for check, above in mentions(self.formula):
            ranges = Ranges(self.formula, self.sample, asked)
            asked[check] |= ranges.allowed(check) & ~ranges.any_settled(above)
        return asked

    def _follow(self, plan: Plan) -> list[int]:
        """Walk any plan, splitting the rows at each check that it asks."""
        asked = [0] * len(self.checks)
        stack = [(Outcomes(), self.sample.rows)]
        while stack:
            outcomes, rows = stack.pop()
            check = next_check(plan, Status(self.formula, outcomes))
            if check is not None:
                asked[check] |= rows
                parts = self.split(rows, check)
                stack += [(outcomes.after(check, outcome), part) for outcome, part in parts]
        return asked


def mentions(formula: Formula) -> Iterator[tuple[int, tuple[Node, ...]]]:
    """Each mention of a check in written order, with the nodes that it lies within."""

    def within(
        part: Literal | Node, above: tuple[Node, ...]
    ) -> Iterator[tuple[int, tuple[Node, ...]]]:
        if isinstance(part, Literal):
            yield part.check, above
        else:
            for each in part.operands if isinstance(part, Gate) else (part.guard, part.literal):
                yield from within(each, (*above, part))

    for root in (*formula.always, formula.root):
        yield from within(root, ())
