"""A stream goes on after a failure that the caller has caught."""

import pytest

import askless
from askless import Rule


@pytest.mark.parametrize("method", [Rule.map, Rule.filter, Rule.decisions])
@pytest.mark.parametrize("batch", [None, 4])
@pytest.mark.parametrize("bad", [3, 500])
def test_every_other_item_gets_its_answer(method, batch, bad):
    def check(numbers):
        return [1 / (n - bad) for n in numbers] if batch else 1 / (numbers - bad)

    rule = Rule(askless.check(check, cost=1, batch=batch), strategy="written")
    stream, results = method(rule, range(1000)), []
    with pytest.raises(ZeroDivisionError):
        results.extend(stream)
    assert len(results) == bad
    assert len(list(stream)) == 999 - bad
