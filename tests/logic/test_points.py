"""Scorecards as they are written: exact numbers, their text, and what is refused."""

import itertools
import pickle
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter

import numpy as np
import pytest

from askless import UNKNOWN, InputError, Rule, at_least, check, parse
from askless.logic.expression import Atom
from askless.logic.reference import evaluate

a, b, c = checks = [check(itemgetter(at), name=name, cost=1) for at, name in enumerate("abc")]


def answers(expression, item):
    """The rule's answer and the reference's, as a set."""
    return {Rule(expression).decide(item).value, evaluate(expression, lambda each: each(item))}


@pytest.mark.parametrize("kind", [float, np.float32, np.float64, Decimal, Fraction])
@pytest.mark.parametrize(
    ("k", "weights", "reached"),
    [
        ("0.3", ["0.1", "0.2"], True),
        ("0.8", ["0.1", "0.7"], True),  # As floats, the sum falls short.
        ("0.2", ["0.3", "-0.1"], True),
        ("0.300001", ["0.1", "0.2"], False),
    ],
)
def test_sums_are_exact_at_the_threshold(kind, k, weights, reached):
    card = at_least(kind(k), a, b, c, weights=[*map(kind, weights), 1])
    assert answers(card, (True, True, False)) == {reached}


def test_a_tiny_weight_is_not_lost_beside_a_huge_one():
    card = at_least(1e20, a, b, weights=[1e20, -1e-20])
    assert (answers(card, (True, False)), answers(card, (True, True))) == ({True}, {False})


def test_an_unknown_counts_both_ways():
    card = at_least(1, a, b, c, weights=[3, 1.5, -2])
    for item in itertools.product((False, UNKNOWN, True), repeat=3):
        ways = itertools.product(*((0, 1) if each is UNKNOWN else (each,) for each in item))
        found = {3 * x + 1.5 * y - 2 * z >= 1 for x, y, z in ways}
        assert answers(card, item) == (found if len(found) == 1 else {None})


def test_a_certificate_has_nothing_to_spare():
    rule = Rule(at_least(3, a, b, c, weights=[1, 1, 3]), strategy="written")
    decision = rule.decide((True, True, True))
    assert (list(decision.asked), decision.because) == (["a", "b", "c"], {"c": True})


def test_a_check_with_no_weight_is_never_asked():
    rule = Rule(at_least(1, a, b, c, weights=[0, 2, -1]), strategy="written")
    assert list(rule.decide((True, True, True)).asked) == ["b"]


def test_a_guarded_check_scores_nothing_where_its_guard_is_false():
    guarded = check(itemgetter(1), name="guarded", when=a)
    card = at_least(0, guarded, c, weights=[-2, 1])
    assert (answers(card, (False, True, False)), answers(card, (True, True, True))) == (
        {True},
        {False},
    )
    with pytest.raises(InputError, match="otherwise="):
        Rule(~card)


@pytest.mark.parametrize(
    ("card", "text"),
    [
        (at_least(4, a, b, c, weights=[3, 1.5, -2]), "at_least(4, 3 * a, 1.5 * b, -2 * c)"),
        (
            at_least(-0.0, ~a, b | c, weights=np.array([1, 100])),
            "at_least(0, 1 * not a, 100 * (b or c))",
        ),
        (
            c & ~at_least(1e-7, a, b, weights=(Fraction(1, 3), 1e21)),
            "c and not at_least(0.0000001, 1/3 * a, 1000000000000000000000 * b)",
        ),
        (at_least(0, weights=[]), "true"),
    ],
)
def test_a_scorecard_survives_printing_and_pickling(card, text):
    assert str(card) == str(parse(text, checks)) == str(pickle.loads(pickle.dumps(card))) == text


def test_checks_may_be_named_like_weights():
    odd = [Atom(name) for name in ("3", "*", "3*a", "-1")]
    for card in (at_least(2, odd), at_least(2, ~odd[1], odd), at_least(2, odd, weights=range(4))):
        assert str(parse(str(card), odd)) == str(card)


@pytest.mark.parametrize(
    ("k", "weights", "error", "message"),
    [
        (1, [1], InputError, "2 operands and 1 weights"),
        (4, [3, -1], InputError, "scores from -1 to 3"),
        (-1.5, [3, -1], InputError, "scores from -1 to 3"),
        (1, [1, float("nan")], InputError, "must be finite"),
        (float("inf"), [1, 2], InputError, "must be finite"),
        (1, [1, 1e-300], InputError, "over 100 digits"),
        (1, [1, 10**5000], InputError, "over 100 digits"),
        (1, [1, Decimal("1e999999999")], InputError, "over 100 digits"),
        (1, [1, "2"], TypeError, "'2' is not"),
        (True, [1, 2], TypeError, "True is not"),
        (1, {"a": 1, "b": 2}, TypeError, "a list of numbers"),
        (1, 2, TypeError, "a list of numbers"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(k, weights, error, message):
    with pytest.raises(error, match=message):
        at_least(k, a, b, weights=weights)
