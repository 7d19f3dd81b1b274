"""Where one item stands: what is settled, what still matters, and why.

A failed or unasked check could have any value. Every node is monotone in Kleene's order, so the
values that it could have form a range, and it is settled when the range holds one value.
"""

from collections.abc import Callable
from functools import reduce
from operator import itemgetter, or_, xor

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
        true, false = gate.weigh(yes, no), gate.weigh(no, yes)
        unknown = unsure and gate.weigh(unsure, unsure)
        not_false, not_true = true + unknown, false + unknown
        for node, weight in gate.nodes.items():
            low, high = self._ranges[node]
            if low != FALSE:
                not_false += weight
                true += weight * (low == TRUE)
            if high != TRUE:
                not_true += weight
                false += weight * (high == FALSE)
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
            mask |= self._enough(part, part.count, lambda each: self.range(each)[0] >= low)
        if high < TRUE:
            mask |= self._enough(part, part.refuting, lambda each: self.range(each)[1] <= high)
        return mask

    def _enough(self, gate: Gate, needed: int, helps: Callable[[Literal | Node], bool]) -> int:
        """The evidence of operands that make up a weight. Heaviest first leaves none to spare."""
        mask, pairs = 0, zip(gate.operands, gate.weights, strict=True)
        for operand, weight in sorted(pairs, key=itemgetter(1), reverse=True):
            if needed <= 0:
                break
            if helps(operand):
                mask |= self._evidence(operand)
                needed -= weight
        return mask
