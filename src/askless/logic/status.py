"""Where one item stands: what is settled, what still matters, and why.

A failed or unasked check could have any value. Every node is monotone in Kleene's order, so the
values that it could have form a range, and it is settled when the range holds one value.
"""

from functools import reduce
from itertools import islice
from operator import or_, xor

from askless.logic.formula import Formula, Gate, Guarded, Literal, Node
from askless.logic.outcomes import FALSE, MAYBE, TRUE, Outcomes


class Status:
    """A formula evaluated on the outcomes so far."""

    def __init__(
        self, formula: Formula, outcomes: Outcomes, earlier: "Status | None" = None
    ) -> None:
        """An `earlier` status of the same formula saves work if it differs in few checks."""
        self.formula = formula
        self.outcomes = outcomes
        self._ranges: dict[Node, tuple[int, int]] = {}
        stale = formula.nodes
        if earlier is not None:
            changed = reduce(or_, map(xor, outcomes, earlier.outcomes))
            if changed.bit_count() == 1:
                self._ranges = earlier._ranges.copy()
                stale = formula.above(changed.bit_length() - 1)
        for node in stale:
            self._ranges[node] = self._gate(node) if isinstance(node, Gate) else self._guarded(node)

        self.allowed = formula.everything & ~outcomes.asked
        """Unasked checks that their guards permit."""
        for check, guard in formula.guards.items():
            if self._ranges[guard][0] != TRUE:
                self.allowed &= ~(1 << check)

        low, high = self._ranges[formula.root]
        self.value = low if low == high else None
        """The rule's truth value, once it is settled."""
        self.matters = self._mattering([formula.root])
        self.askable = self.matters & self.allowed
        self.wanted = self._mattering(formula.always) & self.allowed if formula.always else 0
        """Checks to ask on behalf of those marked `always`."""

    def range(self, part: Literal | Node) -> tuple[int, int]:
        """The least and greatest value that a part of the formula could have."""
        if not isinstance(part, Literal):
            return self._ranges[part]
        outcome = self.outcomes.of(part.check)
        if outcome > TRUE:
            return FALSE, TRUE
        return (TRUE - outcome,) * 2 if part.negated else (outcome,) * 2

    def first_written(self) -> int | None:
        """The check that short-circuit evaluation from left to right would ask next."""
        stack: list[Literal | Node] = [self.formula.root]
        while stack:
            part = stack.pop()
            if isinstance(part, Literal):
                if self.askable >> part.check & 1:
                    return part.check
            elif self._is_open(part) and self.formula.mentions(part) & self.askable:
                inner = part.operands if isinstance(part, Gate) else [part.guard, part.literal]
                stack.extend(reversed(inner))
        return None

    def certificate(self) -> int:
        """A mask of checks whose outcomes alone settle the rule, or 0 while it is unsettled."""
        return 0 if self.value is None else self._evidence(self.formula.root)

    def _is_open(self, node: Node) -> bool:
        low, high = self._ranges[node]
        return low != high

    def _gate(self, gate: Gate) -> tuple[int, int]:
        no, unsure, yes, _ = self.outcomes
        true = (yes & gate.plain).bit_count() + (no & gate.negated).bit_count()
        false = (no & gate.plain).bit_count() + (yes & gate.negated).bit_count()
        unknown = (unsure & gate.plain).bit_count() + (unsure & gate.negated).bit_count()
        not_false, not_true = true + unknown, false + unknown
        if gate.nodes:
            lows, highs = zip(*map(self._ranges.__getitem__, gate.nodes), strict=True)
            true += lows.count(TRUE)
            not_false += len(lows) - lows.count(FALSE)
            false += highs.count(FALSE)
            not_true += len(highs) - highs.count(TRUE)
        refuting = gate.refuting
        return (
            TRUE if true >= gate.count else MAYBE if not_false >= gate.count else FALSE,
            FALSE if false >= refuting else MAYBE if not_true >= refuting else TRUE,
        )

    def _guarded(self, node: Guarded) -> tuple[int, int]:
        low, high = self._ranges[node.guard]
        given = ((node.otherwise,), (MAYBE,), self.range(node.literal))
        values = [value for case in given[low : high + 1] for value in case]
        return min(values), max(values)

    def _mattering(self, roots: list[Node]) -> int:
        mask = 0
        reached, guards = roots.copy(), set()
        for node in reached:
            low, high = self._ranges[node]
            if low == high:
                continue
            if isinstance(node, Gate):
                mask |= node.plain | node.negated
                reached += node.nodes
            else:
                mask |= 1 << node.literal.check
                if node.guard not in guards:  # Only a guard can have two parents.
                    guards.add(node.guard)
                    reached.append(node.guard)
        return mask

    def _evidence(self, part: Literal | Node) -> int:
        """Checks that give a part the range that it has."""
        low, high = self.range(part)
        if (low, high) == (FALSE, TRUE):
            return 0
        if isinstance(part, Literal):
            return 1 << part.check
        if isinstance(part, Guarded):
            consulted = self._ranges[part.guard][1] == TRUE
            return self._evidence(part.guard) | (self._evidence(part.literal) if consulted else 0)
        mask = 0
        if low > FALSE:
            raising = (each for each in part.operands if self.range(each)[0] >= low)
            for operand in islice(raising, part.count):
                mask |= self._evidence(operand)
        if high < TRUE:
            lowering = (each for each in part.operands if self.range(each)[1] <= high)
            for operand in islice(lowering, part.refuting):
                mask |= self._evidence(operand)
        return mask
