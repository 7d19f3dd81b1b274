"""The reference evaluator, too simple to be wrong: it asks everything that guards allow.

Every strategy and executor is tested against it.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from askless.logic.expression import AtLeast, Atom, Expression, Not, Scorecard
from askless.logic.outcomes import ANSWERS, FALSE, MAYBE, TRUE, truth

_ANY = frozenset({FALSE, MAYBE, TRUE})


class _Result(NamedTuple):
    possible: frozenset[int]
    failures: list[Atom]  # those that keep it from being settled


def evaluate(expression: Expression, ask: Callable[[Atom], object]) -> bool | None:
    """The answer, or the exception of the first-written failed check that it depends on."""
    written: list[Atom] = []
    errors: dict[Atom, Exception] = {}

    @cache
    def visit(node: Expression) -> _Result:
        if isinstance(node, Not):
            inner = visit(node.operand)
            return _Result(frozenset(TRUE - value for value in inner.possible), inner.failures)
        if isinstance(node, AtLeast):
            parts = [visit(operand) for operand in node.operands]
            possible = _at_least(node.count, parts, [1] * len(parts))
        elif isinstance(node, Scorecard):
            parts = [visit(operand) for operand in node.operands]
            possible = _at_least(node.threshold, parts, node.weights)
            parts = [part for part, weight in zip(parts, node.weights, strict=True) if weight]
        else:
            assert isinstance(node, Atom)
            guard = _Result(frozenset({TRUE}), []) if node.when is None else visit(node.when)
            written.append(node)
            own = call(node) if guard.possible == {TRUE} else _Result(_ANY, [])
            parts = [guard, own]
            given = {FALSE: {truth(node.otherwise)}, MAYBE: {MAYBE}, TRUE: set(own.possible)}
            possible = {value for case in guard.possible for value in given[case]}
        failures = [check for part in parts for check in part.failures]
        return _Result(frozenset(possible), failures if len(possible) > 1 else [])

    def call(check: Atom) -> _Result:
        try:
            return _Result(frozenset({truth(ask(check))}), [])
        except Exception as error:
            errors[check] = error
            return _Result(_ANY, [check])

    result = visit(expression)
    if result.failures:
        raise errors[min(result.failures, key=written.index)]
    return ANSWERS[min(result.possible)]


def _at_least(
    k: Fraction | int, operands: list[_Result], weights: Sequence[Fraction | int]
) -> set[int]:
    """Kleene's value for every lowest and highest score that unknown operands could leave."""
    scores: set[tuple[Fraction | int, Fraction | int]] = {(0, 0)}
    for operand, weight in zip(operands, weights, strict=True):
        points: dict[int, list[Fraction | int]] = {FALSE: [0], MAYBE: [0, weight], TRUE: [weight]}
        scores = {
            (lowest + min(points[value]), highest + max(points[value]))
            for lowest, highest in scores
            for value in operand.possible
        }
    return {TRUE if lowest >= k else MAYBE if highest >= k else FALSE for lowest, highest in scores}
