"""Rule text: what it means, how it is refused, and that printing and parsing agree."""

import itertools
import random
import re

import pytest

from askless import InputError, all_of, parse
from askless.logic.expression import MAX_DEPTH, Atom
from askless.logic.parsing import split_names
from askless.logic.reference import evaluate
from tests.support import Scenario, expected

CHECKS = [Atom(name) for name in ("a", "b", "c", "toxic")]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a or b and c", lambda a, b, c: a or (b and c)),
        ("not a and b", lambda a, b, c: (not a) and b),
        ("NOT (a Or b) AND not not c", lambda a, b, c: not (a or b) and c),
        ("at_least(2, a, b, not c,)", lambda a, b, c: a + b + (not c) >= 2),
        ("at_least(2, a, a, b or c)", lambda a, b, c: a + a + (b or c) >= 2),
        ("at_least(.3, 0.1 * a, 2e-1 * b, -1/3 * c)", lambda a, b, c: a and b and not c),
        ("at_least(-1, a, -2 * b or c, 0 * a)", lambda a, b, c: a - 2 * (b or c) >= -1),
        ("not at_least(3, +2 * not a, b, c)", lambda a, b, c: 2 * (not a) + b + c < 3),
        ("at_least(0, a) and (false or b) and true", lambda a, b, c: b),
        ('# why\r\n"a" # or b\r\n\tand c\r\n', lambda a, b, c: a and c),
    ],
)
def test_text_means_what_python_means(text, meaning):
    expression = parse(text, iter(CHECKS))
    for values in itertools.product((False, True), repeat=3):
        given = dict(zip(CHECKS, values, strict=False))
        assert evaluate(expression, given.get) is meaning(*values)


@pytest.mark.parametrize("seed", range(40))
def test_a_printed_rule_parses_to_one_with_the_same_answers(seed):
    scenario = Scenario(seed, scorecards=seed >= 20)
    again = parse(str(scenario.expression), scenario.checks)
    for item in scenario.items(10):
        assert expected(again, item) is expected(scenario.expression, item)


@pytest.mark.parametrize(
    "name",
    ["größe", "长度", "age > 40", "AND", "true", 'say "hi"', "a\\b", "two\nlines", "#1", "3"],
)
def test_any_name_survives_printing(name):
    check = Atom(name)
    assert parse(str(check), [check]) is check
    assert split_names(f"{check}, {check} b") == [name, name, "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a and\n  toxc", 'line 2, column 3: no check named "toxc". Did you mean "toxic"?'),
        ("", "line 1, column 1: expected a check's name, found the end of the rule"),
        ("a and", "column 6: expected a check's name, found the end of the rule"),
        ("a & b", 'column 3: expected "and" or "or", found "&". Write "and".'),
        ("~a", 'Write "not".'),
        ("a b", 'found "b"'),
        ("(a or b", '")", found the end of the rule'),
        ("a or or b", 'found "or"'),
        ('"a', "closing quote"),
        ("at_least(a, b)", "a whole number"),
        ("at_least(1.5, a, b)", "a whole number, or weights"),
        ("at_least(2, 3*a, b)", "written with spaces, as in at_least(4, 3 * a"),
        ("at_least(2, 3 *a, b)", "written with spaces"),
        ("at_least(2, a, b, weights=[1, 2])", "written with spaces"),
        ("at_least(2, a * 3, b)", 'expected a weight before "*", as in 3 * a, found "a"'),
        ("at_least(2, 1/0 * a)", "expected a weight"),
        ("at_least(2, 1e999999999 * a)", "over 100 digits"),
        ("at_least(3, a, b)", "has 2 operands"),
        ("__import__('os')", 'no check named "__import__"'),
    ],
)
def test_an_error_says_where_and_what(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse(text, CHECKS)


def test_checks_must_be_checks_with_different_names():
    with pytest.raises(InputError, match='Two checks are named "a"'):
        parse("a", [Atom("a"), Atom("a")])
    with pytest.raises(TypeError, match="iterable of checks"):
        parse("len", [len])


@pytest.mark.parametrize("opening", ["(", "not ", "at_least(1, "])
def test_deep_nesting_is_refused_without_overflowing_the_stack(opening):
    with pytest.raises(InputError, match=f"nests over {MAX_DEPTH} deep"):
        parse(opening * 5000 + "a", CHECKS)


def test_the_deepest_rule_that_can_be_built_can_be_read_back():
    a, b = CHECKS[:2]
    expression = a
    while expression.depth < MAX_DEPTH:
        expression = ~(expression & b)
    assert str(parse(str(expression), CHECKS)) == str(expression)


def test_a_long_chain_is_flat():
    checks = [Atom(f"c{number}") for number in range(3000)]
    assert parse(str(all_of(checks)), checks).operands == tuple(checks)


def test_random_text_is_parsed_or_refused_with_its_place():
    rng = random.Random(0)
    pieces = ["a ", "b ", "and ", "or ", "not "] * 4 + [
        "at_least(1,",
        "2 * ",
        *'(),"\\#\n\0&²',
        "\udc80",
    ]
    parsed = 0
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        try:
            printed = str(parse(text, CHECKS))
        except InputError as error:
            assert re.match(r"line [1-9]\d*, column [1-9]\d*: ", str(error))
        else:
            assert str(parse(printed, CHECKS)) == printed
            parsed += 1
    assert parsed > 100
