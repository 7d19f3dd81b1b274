"""An expression compiled for evaluation: checks are bits, and negation stands only on checks."""

import math
from dataclasses import dataclass, field
from operator import lshift
from typing import NamedTuple

from askless.errors import InputError
from askless.logic.expression import AtLeast, Atom, Expression, Not, Scorecard
from askless.logic.outcomes import TRUE, members, truth
from askless.logic.points import whole

MAX_CHECKS = 10_000


class Literal(NamedTuple):
    """A check's own outcome, or its opposite."""

    check: int
    negated: bool


@dataclass(eq=False)
class Gate:
    """True where the weights of its true operands add up to `count`.

    Weights are whole and positive. Outside a scorecard they are all 1.
    """

    count: int
    operands: "list[Literal | Node]" = field(default_factory=list)
    weights: list[int] = field(default_factory=list)
    total: int = 0  # of the weights
    plain: int = 0  # masks of the literals among the operands
    negated: int = 0
    nodes: "dict[Node, int]" = field(default_factory=dict)  # the other operands, with weights
    _digits: tuple[dict[int, int], dict[int, int]] = field(default_factory=lambda: ({}, {}))
    """For each binary place, the plain literals whose weights have a 1 there. Then the negated."""

    @property
    def refuting(self) -> int:
        """The weight of false operands that makes it false."""
        return self.total - self.count + 1

    @property
    def weighted(self) -> bool:
        return self.total != len(self.operands)

    def weigh(self, plain: int, negated: int) -> int:
        """The weight of its plain literals in one mask of checks, and negated ones in another."""
        if self.total == len(self.operands):
            return (plain & self.plain).bit_count() + (negated & self.negated).bit_count()
        return sum(
            sum(map(lshift, map(int.bit_count, map(checks.__and__, digits.values())), digits))
            for checks, digits in zip((plain, negated), self._digits, strict=True)
        )

    def add(self, operand: "Literal | Node", weight: int) -> None:
        self.operands.append(operand)
        self.weights.append(weight)
        self.total += weight
        if not isinstance(operand, Literal):
            self.nodes[operand] = weight
            return
        if operand.negated:
            self.negated |= 1 << operand.check
        else:
            self.plain |= 1 << operand.check
        digits = self._digits[operand.negated]
        for place in members(weight):
            digits[place] = digits.get(place, 0) | 1 << operand.check


@dataclass(eq=False)
class Guarded:
    """`literal` where `guard` is true, and `otherwise` where it is false."""

    guard: "Node"
    literal: Literal
    otherwise: int


Node = Gate | Guarded


class Formula:
    """The checks of an expression in written order, and its nodes with operands first."""

    def __init__(self, expression: Expression) -> None:
        self.expression = expression
        self.checks: list[Atom] = []
        self.index: dict[str, int] = {}
        self.nodes: list[Node] = []
        self.guards: dict[int, Node] = {}
        self.guard_checks: dict[int, int] = {}
        """For each guarded check, the checks that its guard mentions, through other guards too."""
        self._mentions: dict[Node, int] = {}
        self._above: dict[int, list[Node]] = {}
        self.root = self._node(self._compile(expression, negated=False))
        self.names = [check.name for check in self.checks]
        self.everything = (1 << len(self.checks)) - 1
        always = [check for check in self.checks if check.always]
        self.always = [self._node(self._atom(check, negated=False)) for check in always]
        """Nodes to settle on every item, whatever the root needs."""
        self.weighted = any(isinstance(node, Gate) and node.weighted for node in self.nodes)
        """Whether it has a scorecard with unequal weights."""

    def mentions(self, part: Literal | Node) -> int:
        """The mask of checks under a node."""
        return 1 << part.check if isinstance(part, Literal) else self._mentions[part]

    def above(self, check: int) -> list[Node]:
        """The nodes that mention a check, operands first."""
        if check not in self._above:
            self._above[check] = [node for node in self.nodes if self._mentions[node] >> check & 1]
        return self._above[check]

    @property
    def clause(self) -> list[Literal] | None:
        """If the rule is one flat `or` or `and`: the literals that each settle it when true."""
        root = self.root
        if not isinstance(root, Gate) or root.nodes or root.plain & root.negated or self.always:
            return None
        if 1 not in (root.count, root.refuting) or not root.count or not root.operands:
            return None
        settle_when_false = root.negated if root.count == 1 else root.plain
        return [Literal(i, bool(settle_when_false >> i & 1)) for i in members(self.everything)]

    def _compile(
        self, expression: Expression, negated: bool, under_not: bool = False
    ) -> Literal | Node:
        """A negative weight negates too, but only a written `not` demands an `otherwise`."""
        if isinstance(expression, Not):
            return self._compile(expression.operand, not negated, not under_not)
        if isinstance(expression, Scorecard):
            return self._scorecard(expression, negated, under_not)
        if isinstance(expression, AtLeast):
            operands = [self._compile(each, negated, under_not) for each in expression.operands]
            count = len(operands) - expression.count + 1 if negated else expression.count
            return self._gate(count, operands)
        assert isinstance(expression, Atom)
        if under_not and expression.when is not None and expression.otherwise is None:
            raise InputError(
                f'Check "{expression.name}" is guarded and stands under "not", so say what it '
                "gives where its guard is false: otherwise=True, False or askless.UNKNOWN."
            )
        return self._atom(expression, negated)

    def _scorecard(self, card: Scorecard, negated: bool, under_not: bool) -> Node:
        count, *signed = whole([card.threshold, *card.weights])
        if negated:  # To score under k is for the opposite score to reach 1 - k.
            count, signed = 1 - count, [-weight for weight in signed]
        # To lose points where an operand is true is to gain them where it is false.
        count -= sum(weight for weight in signed if weight < 0)
        unit = math.gcd(*signed) or 1
        operands = []
        for operand, weight in zip(card.operands, signed, strict=True):
            part = self._compile(operand, weight < 0, under_not)
            # With no weight it must never matter, so it becomes a point that is always scored.
            operands.append(part if weight else self._gate(0, [part]))
        weights = [abs(weight) // unit or 1 for weight in signed]
        return self._gate(-(-count // unit) + signed.count(0), operands, weights)

    def _atom(self, atom: Atom, negated: bool) -> Literal | Node:
        if atom.name not in self.index:
            self._register(atom)
        check = self.index[atom.name]
        if self.checks[check] is not atom:
            raise InputError(f'Two checks are named "{atom.name}". Give one another name=.')
        literal = Literal(check, negated)
        if atom.when is None:
            return literal
        otherwise = TRUE - truth(atom.otherwise) if negated else truth(atom.otherwise)
        guarded = Guarded(self.guards[check], literal, otherwise)
        return self._add(guarded, self.guard_checks[check] | 1 << check)

    def _register(self, atom: Atom) -> None:
        guard = None if atom.when is None else self._node(self._compile(atom.when, negated=False))
        check = self.index.setdefault(atom.name, len(self.checks))
        if check == MAX_CHECKS:
            raise InputError(f"The rule has over {MAX_CHECKS:,} checks. Split it up.")
        self.checks.append(atom)
        if guard is not None:
            self.guards[check] = guard
            self.guard_checks[check] = self._mentions[guard]

    def _node(self, part: Literal | Node) -> Node:
        return self._gate(1, [part]) if isinstance(part, Literal) else part

    def _gate(
        self, count: int, operands: list[Literal | Node], weights: list[int] | None = None
    ) -> Node:
        gate = Gate(count)
        mentions = 0
        for operand, weight in zip(operands, weights or [1] * len(operands), strict=True):
            mentions |= self.mentions(operand)
            repeated = isinstance(operand, Literal) and (
                (gate.negated if operand.negated else gate.plain) >> operand.check & 1
            )
            # A mask cannot count a literal twice, so a repeat gets a node of its own.
            gate.add(self._node(operand) if repeated else operand, weight)
        return self._add(gate, mentions)

    def _add(self, node: Node, mentions: int) -> Node:
        self.nodes.append(node)
        self._mentions[node] = mentions
        return node
