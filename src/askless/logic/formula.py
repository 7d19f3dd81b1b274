"""An expression compiled for evaluation: checks are bits, and negation stands only on checks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from askless.errors import InputError
from askless.logic.expression import AtLeast, Atom, Expression, Not
from askless.logic.outcomes import TRUE, members, truth

MAX_CHECKS = 10_000


class Literal(NamedTuple):
    """A check's own outcome, or its opposite."""

    check: int
    negated: bool


@dataclass(eq=False)
class Gate:
    """True where `count` of its operands are."""

    count: int
    operands: "list[Literal | Node]"
    plain: int = 0  # masks of the literals among the operands
    negated: int = 0
    nodes: "list[Node]" = field(default_factory=list)  # the other operands

    @property
    def refuting(self) -> int:
        """How many false operands make it false."""
        return len(self.operands) - self.count + 1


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

    def _compile(self, expression: Expression, negated: bool) -> Literal | Node:
        if isinstance(expression, Not):
            return self._compile(expression.operand, not negated)
        if isinstance(expression, AtLeast):
            operands = [self._compile(operand, negated) for operand in expression.operands]
            count = len(operands) - expression.count + 1 if negated else expression.count
            return self._gate(count, operands)
        assert isinstance(expression, Atom)
        if negated and expression.when is not None and expression.otherwise is None:
            raise InputError(
                f'Check "{expression.name}" is guarded and stands under "not", so say what it '
                "gives where its guard is false: otherwise=True, False or askless.UNKNOWN."
            )
        return self._atom(expression, negated)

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

    def _gate(self, count: int, operands: list[Literal | Node]) -> Node:
        gate = Gate(count, [])
        mentions = 0
        for operand in operands:
            mentions |= self.mentions(operand)
            repeated = isinstance(operand, Literal) and (
                (gate.negated if operand.negated else gate.plain) >> operand.check & 1
            )
            # A mask cannot count a literal twice, so a repeat gets a node of its own.
            part = self._node(operand) if repeated else operand
            gate.operands.append(part)
            if not isinstance(part, Literal):
                gate.nodes.append(part)
            elif part.negated:
                gate.negated |= 1 << part.check
            else:
                gate.plain |= 1 << part.check
        return self._add(gate, mentions)

    def _add(self, node: Node, mentions: int) -> Node:
        self.nodes.append(node)
        self._mentions[node] = mentions
        return node
