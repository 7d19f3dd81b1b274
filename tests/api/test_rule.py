"""The front door."""

import itertools

import pytest

import askless
from askless import InputError, Rule

even = askless.check(lambda number: number % 2 == 0, name="even", cost=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "adaptve"}, 'Did you mean "adaptive"'),
        ({"on_error": "ignore"}, '"raise" or "unknown"'),
        ({"price_per_second": -1}, "price_per_second must be"),
        ({"seed": 1.5}, "whole number"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Rule(even, **options)


@pytest.mark.parametrize("mistake", ["a and b", len, True])
def test_a_rule_takes_an_expression(mistake):
    with pytest.raises(TypeError, match="checks combined with"):
        Rule(mistake)


@pytest.mark.parametrize("method", [Rule.map, Rule.decisions])
def test_a_stream_reads_no_further_than_it_is_asked_to(method):
    rule, numbers = Rule(even, strategy="written"), itertools.count()
    answers = list(map(bool, itertools.islice(method(rule, numbers), 150)))
    assert answers == [True, False] * 75
    assert next(numbers) == rule.report().items == 150


def test_an_error_in_the_input_is_not_taken_for_a_checks_failure():
    def broken():
        yield from range(150)
        raise OSError("disk")

    rule = Rule(even, strategy="written", on_error="unknown")
    with pytest.raises(OSError, match="disk") as caught:
        list(rule.filter(broken()))
    assert not hasattr(caught.value, "__notes__")
    assert rule.report().items == 150


def test_a_rule_with_no_checks_has_a_constant_answer():
    assert set(Rule(askless.all_of()).map(range(100))) == {True}
    assert set(Rule(askless.any_of()).map(range(100))) == {False}


def test_a_rule_too_wide_to_compile_whole_still_asks_every_check():
    checks = [askless.check(bad.__ne__, name=f"not {bad}", cost=1) for bad in range(100, 200)]
    rule = Rule(askless.all_of(checks), strategy="written")
    assert list(rule.filter(range(210))) == [*range(100), *range(200, 210)]
    assert rule.report().spent == 110 * 100 + sum(range(1, 101))
