"""The shapes of rule that have a planner of their own. Guards are looked through."""

from collections.abc import Iterator

from askless.errors import InputError
from askless.logic.formula import Formula, Gate, Guarded, Literal, Node

Term = list[Literal]


class Unfit(InputError):
    """A planner cannot take a rule of this shape or size. The message says what it takes."""


def read_once_terms(formula: Formula) -> list[Term]:
    """Terms that each settle the rule when all their literals hold: a DNF's, or a CNF's dual."""
    root = _bare(formula.root)
    for dual in (False, True):
        terms = [list(_chain(part, every=not dual)) for part in _chain(root, every=dual)]
        literals = [[each for each in term if isinstance(each, Literal)] for term in terms]
        checks = {literal.check for term in literals for literal in term}
        if len(checks) == sum(map(len, terms)) and all(terms) and (dual or len(terms) != 1):
            return [[Literal(check, no != dual) for check, no in term] for term in literals]
    raise Unfit('takes an "or" of "and"s, or the reverse, that names each check once')


def clause_literals(formula: Formula) -> list[Literal]:
    """For one flat `or` or `and`, the literals that each settle it when they hold."""
    for dual in (False, True):
        parts = list(_chain(formula.root, every=dual))
        literals = [part for part in parts if isinstance(part, Literal)]
        if len({literal.check for literal in literals}) == len(parts):
            return [Literal(check, negated != dual) for check, negated in literals]
    raise Unfit('takes one flat "and" or "or" that names each check once')


def threshold(formula: Formula) -> tuple[int, list[Literal]]:
    """How many of which literals make the rule true."""
    root = _bare(formula.root)
    count, parts = (root.count, root.operands) if isinstance(root, Gate) else (1, [root])
    literals = [part for part in map(_bare, parts) if isinstance(part, Literal)]
    if len({literal.check for literal in literals}) != len(parts):
        raise Unfit("takes one at_least(k, ...) that names each check once")
    return count, literals


def _bare(part: Literal | Node) -> Literal | Gate:
    """A part without its guard, and without gates that only pass on one operand."""
    while isinstance(part, Gate) and part.count == len(part.operands) == 1:
        part = part.operands[0]
    return part.literal if isinstance(part, Guarded) else part


def _chain(part: Literal | Node, every: bool) -> Iterator[Literal | Gate]:
    """The operands of nested `and`s, or with `every` false, of nested `or`s."""
    bare = _bare(part)
    if isinstance(bare, Gate) and bare.count == (len(bare.operands) if every else 1):
        for operand in bare.operands:
            yield from _chain(operand, every)
    else:
        yield bare
