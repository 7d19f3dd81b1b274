"""Making checks and resources."""

import functools
import math
import operator
from contextlib import suppress

import pytest

import askless
from askless import InputError, Rule, check, resource


def test_a_decorated_function_stays_callable_and_documented():
    @resource
    def words(text):
        return text.split()

    @check(needs=[words], cost=2)
    def long_enough(text, words):
        """Two words or more."""
        askless.charge(5)
        return len(words) >= 2

    assert long_enough("", words=words("a b")) is True
    assert (long_enough.name, long_enough.__doc__) == ("long_enough", "Two words or more.")


def test_a_partial_is_named_after_its_function():
    assert check(functools.partial(operator.lt, 3)).name == "lt"


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: check("name"), TypeError, "Options go by keyword"),
        (lambda: check(bool, name=" "), InputError, "not blank"),
        (lambda: check(bool, cost=-1), InputError, 'cost of "bool" must be finite'),
        (lambda: check(bool, cost=math.nan), InputError, "must be finite"),
        (lambda: check(bool, cost="1"), TypeError, "must be a number"),
        (lambda: check(bool, needs=[check(len)]), TypeError, "use when="),
        (lambda: check(bool, when=len), TypeError, "not a check"),
        (lambda: Rule(check(len, needs=[resource(len)])), InputError, 'are named "len"'),
        (lambda: Rule(check(lambda x: 1) & check(lambda x: 2)), InputError, "another name="),
    ],
)
def test_a_mistake_is_refused_with_its_fix(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_an_async_check_is_never_taken_for_true_without_running():
    async def never(item):
        return False

    with suppress(TypeError, InputError):
        assert Rule(check(never))(None) is False
