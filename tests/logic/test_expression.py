"""Building expressions, and the mistakes that are caught while doing so."""

import functools
import pickle

import pytest

from askless import UNKNOWN, InputError, all_of, any_of, at_least
from askless.logic.expression import Atom
from askless.logic.formula import Formula

a, b, c = map(Atom, "abc")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (a & b & c, "a and b and c"),
        (a & (b | ~c), "a and (b or not c)"),
        (~(a & b), "not (a and b)"),
        (any_of([a, b], c), "a or b or c"),
        (at_least(2, iter([a, b]), c), "at_least(2, a, b, c)"),
        (all_of(), "true"),
        (any_of(), "false"),
    ],
)
def test_an_expression_prints_as_rule_text(expression, text):
    assert str(expression) == text


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: a and b, TypeError, "Use &"),
        (lambda: not a, TypeError, "Use &"),
        (lambda: bool(UNKNOWN), TypeError, "neither true nor false"),
        (lambda: a & len, TypeError, "askless.check"),
        (lambda: all_of("ab"), TypeError, "'ab' is not a check"),
        (lambda: at_least(a, b), TypeError, "whole number"),
        (lambda: at_least(True, b), TypeError, "whole number"),
        (lambda: at_least(-1, a), InputError, "k must be"),
        (lambda: Atom("g", otherwise=True), InputError, "no guard"),
        (lambda: Atom("g", when=a, otherwise=1), InputError, "otherwise must be"),
        (lambda: Formula(a & Atom("a")), InputError, 'Two checks are named "a"'),
        (lambda: Formula(Atom("a", when=a)), InputError, 'Two checks are named "a"'),
        (lambda: Formula(~(b | Atom("g", when=a))), InputError, '"g" is guarded.*otherwise='),
        (lambda: Formula(Atom("h", when=~Atom("g", when=a))), InputError, '"g" is guarded'),
    ],
)
def test_a_mistake_is_refused_with_its_fix(build, error, message):
    with pytest.raises(error, match=message):
        build()


@pytest.mark.parametrize(
    ("grow", "message"), [(lambda e: ~e, "nests over"), (lambda e: at_least(1, e, e), "Split it")]
)
def test_an_expression_cannot_grow_without_limit(grow, message):
    expression = a
    with pytest.raises(InputError, match=message):
        for _ in range(200):
            expression = grow(expression)


@pytest.mark.parametrize("join", [lambda rule, a: rule & a, lambda rule, a: a & rule])
def test_a_long_chain_built_in_a_loop_is_flat_and_pickles(join):
    atoms = [Atom(f"c{number}") for number in range(50_000)]
    chain = functools.reduce(join, atoms)
    assert (chain.depth, chain.count) == (1, 50_000)
    assert list(chain.operands) in (atoms, atoms[::-1])
    assert str(pickle.loads(pickle.dumps(chain))) == str(chain)
