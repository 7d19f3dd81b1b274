"""The reference evaluator, against tables written by hand. Everything else rests on it."""

import itertools

import pytest

from askless import UNKNOWN, at_least
from askless.logic.expression import Atom
from askless.logic.reference import evaluate

a, b, c = map(Atom, "abc")


def answer(expression, outcomes, asked=None):
    """Outcomes of a, b and c are T, F, U or ! for a failure, whose answer is the check's name."""

    def ask(check):
        if asked is not None:
            asked.append(check.name)
        if (outcome := outcomes["abc".index(check.name)]) == "!":
            raise LookupError(check.name)
        return {"T": "yes", "F": None, "U": UNKNOWN}[outcome]

    try:
        return {True: "T", False: "F", None: "U"}[evaluate(expression, ask)]
    except LookupError as error:
        return error.args[0]


@pytest.mark.parametrize(
    ("expression", "table"),
    [
        (a & b, "TFUb FFFF UFUb aFaa"),
        (b & a, "TFUb FFFF UFUb aFab"),
        (a | b, "TTTT TFUb TUUb Taaa"),
        (~(a & b), "FTUb TTTT UTUb aTaa"),
        (a | ~a, "TTTT TTTT UUUU aaaa"),
        (Atom("b", when=a), "TFUb FFFF UUUU aaaa"),
        (~Atom("b", when=a, otherwise=True), "FTUb FFFF UUUU aaaa"),
        (Atom("b", when=a, otherwise=UNKNOWN), "TFUb UUUU UUUU aaaa"),
    ],
    ids=str,
)
def test_the_table_of_two_checks(expression, table):
    rows = ("".join(answer(expression, first + second) for second in "TFU!") for first in "TFU!")
    assert " ".join(rows) == table


def test_two_of_three_is_the_majority():
    for outcomes in itertools.product("TFU", repeat=3):
        assert answer(at_least(2, a, b, c), outcomes) == sorted(outcomes, key="FUT".index)[1]


def test_a_failure_under_a_settled_node_is_not_the_one_raised():
    assert answer((a & b) | c, "!F!") == "c"


def test_failures_do_not_matter_where_every_value_gives_unknown():
    assert answer(at_least(2, a, b, c), "UU!") == "U"


@pytest.mark.parametrize(("guard", "calls"), [("T", "acb"), ("F", "ac"), ("U", "ac"), ("!", "ac")])
def test_it_asks_once_everything_that_guards_allow(guard, calls):
    asked = []
    answer(a | c | Atom("b", when=a), guard + "TT", asked)
    assert "".join(asked) == calls


def test_a_wide_rule_with_many_failures_is_no_harder():
    expression = at_least(20, a, *(Atom("b") for _ in range(40)))
    assert answer(expression, "T!") == "b"
