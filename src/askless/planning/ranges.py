"""`logic.status` for every row of a sample at once, in bitwise operations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_, xor
from typing import NamedTuple

from askless.logic.formula import Formula, Gate, Guarded, Literal, Node
from askless.logic.outcomes import FALSE, MAYBE, TRUE
from askless.planning.tally import Tally, at_least
from askless.stats.sample import Sample


class Range(NamedTuple):
    """The rows in which each statement about a node is certain."""

    true: int
    false: int
    not_false: int
    not_true: int

    @property
    def settled(self) -> int:
        return self.true | self.false | (self.not_false & self.not_true)


class Ranges:
    """A formula evaluated on a sample, where `seen` holds the rows that asked each check."""

    def __init__(self, formula: Formula, sample: Sample, seen: Sequence[int]) -> None:
        self._formula = formula
        self._sample = sample
        self._seen = seen
        self._ranges: dict[Node, Range] = {}
        for node in formula.nodes:
            self._ranges[node] = self._gate(node) if isinstance(node, Gate) else self._guarded(node)

    def __getitem__(self, part: Literal | Node) -> Range:
        if not isinstance(part, Literal):
            return self._ranges[part]
        check, negated = part
        sample, seen = self._sample, self._seen[check]
        if not seen:
            return _OPEN
        true, false = sample.true[check] & seen, sample.false[check] & seen
        if negated:
            true, false = false, true
        if unknown := sample.unknown[check] & seen:
            return Range(true, false, true | unknown, false | unknown)
        return Range(true, false, true, false)

    def allowed(self, check: int) -> int:
        """The rows in which a check's guard is true."""
        guard = self._formula.guards.get(check)
        return self._sample.rows if guard is None else self._ranges[guard].true

    def any_settled(self, nodes: Sequence[Node]) -> int:
        """The rows in which one of some nodes is settled."""
        return reduce(or_, (self._ranges[node].settled for node in nodes), 0)

    def relevant_rows(self, roots: Sequence[Node] | None = None) -> list[int]:
        """For each check, the rows in which it matters to `roots`: by default, to any need."""
        formula = self._formula
        matters = [0] * len(formula.checks)
        roots = [formula.root, *formula.always] if roots is None else roots
        reach = dict.fromkeys(roots, self._sample.rows)
        for node in reversed(formula.nodes):
            rows = reach.get(node, 0)
            rows ^= rows & self._ranges[node].settled
            if not rows:
                continue
            for part in _parts(node):
                if isinstance(part, Literal):
                    matters[part.check] |= rows
                else:
                    reach[part] = reach.get(part, 0) | rows
        return matters

    def _gate(self, gate: Gate) -> Range:
        pairs = zip(map(self.__getitem__, gate.operands), gate.weights, strict=True)
        parts = [(*part, weight) for part, weight in pairs if part is not _OPEN]
        rows, columns = self._sample.rows, zip(*parts, strict=True) if parts else [()] * 5
        trues, falses, not_falses, not_trues, weights = columns
        true = at_least(gate.count, trues, weights, rows)
        false = at_least(gate.refuting, falses, weights, rows)
        return Range(
            true,
            false,
            true if not_falses == trues else at_least(gate.count, not_falses, weights, rows),
            false if not_trues == falses else at_least(gate.refuting, not_trues, weights, rows),
        )

    def _guarded(self, node: Guarded) -> Range:
        guard, own = self._ranges[node.guard], self[node.literal]

        def certain(given_true: int, *values: int) -> int:
            """The rows in which every value that the guard could have leads to one of `values`."""
            # A log may hold an outcome that its guard would not have let anyone ask for.
            rows = guard.not_true | given_true & guard.true
            if MAYBE not in values:
                rows &= guard.true | guard.false
            return rows if node.otherwise in values else rows & guard.not_false

        return Range(
            certain(own.true, TRUE),
            certain(own.false, FALSE),
            certain(own.not_false, TRUE, MAYBE),
            certain(own.not_true, FALSE, MAYBE),
        )


_OPEN = Range(0, 0, 0, 0)


class GrowingRanges(Ranges):
    """Ranges that follow an order, in time that does not grow with the width of a gate.

    What is certain stays so, and a gate need only count the rows that an operand has gained.
    """

    def __init__(self, formula: Formula, sample: Sample) -> None:
        self._asked = [0] * len(formula.checks)
        self._tallies: dict[Gate, list[Tally]] = {}
        self._parents: dict[Literal | Node, dict[Node, int]] = defaultdict(dict)
        """The nodes that each part is an operand of, with its weight in each."""
        super().__init__(formula, sample, self._asked)
        for node in formula.nodes:
            weights = node.weights if isinstance(node, Gate) else (1, 1)
            for part, weight in zip(_parts(node), weights, strict=True):
                self._parents[part][node] = weight

    def ask(self, check: int) -> int:
        """The rows that ask a check if it comes next. From now on its outcomes are seen."""
        literals = [Literal(check, negated) for negated in (False, True)]
        above = self._formula.above(check)
        reach: dict[Literal | Node, int] = {}
        for part in (*reversed(above), *literals):
            rows = reduce(or_, map(reach.__getitem__, self._parents[part]), 0)
            if part is self._formula.root or part in self._formula.always:
                rows = self._sample.rows
            reach[part] = rows & ~self[part].settled
        asking = (reach[literals[0]] | reach[literals[1]]) & self.allowed(check)

        self._asked[check] = self._sample.rows
        for literal in literals:
            self._pass_up(literal, _OPEN)
        for node in above:
            before = self._ranges[node]
            self._ranges[node] = self._gate(node) if isinstance(node, Gate) else self._guarded(node)
            self._pass_up(node, before)
        return asking

    def _gate(self, gate: Gate) -> Range:
        if gate not in self._tallies:
            counts = (gate.count, gate.refuting) * 2
            self._tallies[gate] = [Tally(count, self._sample.rows) for count in counts]
            for operand, weight in gate.nodes.items():
                self._count(gate, self[operand], weight)
        return Range(*(tally.reached for tally in self._tallies[gate]))

    def _pass_up(self, part: Literal | Node, before: Range) -> None:
        for parent, weight in self._parents[part].items():
            if isinstance(parent, Gate):
                self._count(parent, map(xor, self[part], before), weight)

    def _count(self, gate: Gate, gained: Iterable[int], weight: int) -> None:
        for tally, rows in zip(self._tallies[gate], gained, strict=True):
            tally.add(rows, weight)


def _parts(node: Node) -> Sequence[Literal | Node]:
    return node.operands if isinstance(node, Gate) else (node.guard, node.literal)
