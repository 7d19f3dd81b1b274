"""The shapes of rule that have a planner of their own. Guards are ignored."""

from collections.abc import Iterator

from askless.errors import InputError
from askless.logic.formula import Formula, Gate, Guarded, Literal, Node

Term = list[Literal]


class Unsupported(InputError):
    """A planner cannot take a rule of this shape or size. The message says what it takes."""


def read_once_terms(formula: Formula) -> list[Term]:
    """Terms that each settle the rule when all their literals hold: a DNF's, or a CNF's dual."""
    root = _unwrap(formula.root)
    for dual in (False, True):
        terms = [list(_flatten(part, is_and=not dual)) for part in _flatten(root, is_and=dual)]
        literals = [[each for each in term if isinstance(each, Literal)] for term in terms]
        checks = {literal.check for term in literals for literal in term}
        if len(checks) == sum(map(len, terms)) and all(terms) and (dual or len(terms) != 1):
            return [[Literal(check, no != dual) for check, no in term] for term in literals]
    raise Unsupported('takes an "or" of "and"s, or the reverse, that names each check once')


def clause_literals(formula: Formula) -> list[Literal]:
    """For one flat `or` or `and`, the literals that each settle it when they hold."""
    for dual in (False, True):
        parts = list(_flatten(formula.root, is_and=dual))
        literals = [part for part in parts if isinstance(part, Literal)]
        if len({literal.check for literal in literals}) == len(parts):
            return [Literal(check, negated != dual) for check, negated in literals]
    raise Unsupported('takes one flat "and" or "or" that names each check once')


def threshold(formula: Formula) -> tuple[int, list[Literal]]:
    """How many of which literals make the rule true."""
    root = _unwrap(formula.root)
    refuse_weights(formula)
    count, parts = (root.count, root.operands) if isinstance(root, Gate) else (1, [root])
    literals = [part for part in map(_unwrap, parts) if isinstance(part, Literal)]
    if len({literal.check for literal in literals}) != len(parts):
        raise Unsupported("takes one at_least(k, ...) that names each check once")
    return count, literals


def refuse_weights(formula: Formula) -> None:
    if formula.weighted:
        raise Unsupported("takes no at_least(k, ...) with unequal weights")


def _unwrap(part: Literal | Node) -> Literal | Gate:
    """A part without its guard, and without gates that only pass on one operand."""
    while isinstance(part, Gate) and part.count == len(part.operands) == 1:
        part = part.operands[0]
    return part.literal if isinstance(part, Guarded) else part


def _flatten(part: Literal | Node, is_and: bool) -> Iterator[Literal | Gate]:
    """The operands of nested `and`s, or with `is_and` false, of nested `or`s."""
    inner = _unwrap(part)
    if isinstance(inner, Gate) and inner.count == (inner.total if is_and else 1):
        for operand in inner.operands:
            yield from _flatten(operand, is_and)
    else:
        yield inner
