"""One decision: known results, and failures that are out of the ordinary."""

from dataclasses import dataclass

import numpy as np
import pytest

import askless
from askless import InputError, Rule
from tests.support import Failure, Item, scripted

page = askless.resource(scripted("page"), cost=100)
cheap = askless.check(scripted("cheap"), cost=1)
dear = askless.check(scripted("dear"), cost=10, needs=[page])


def item(**script):
    return Item(0, {"page": "text", "cheap": True, "dear": True} | script)


def test_a_known_check_is_neither_called_nor_paid_for():
    rule, asked = Rule(cheap & dear), item()
    decision = rule.decide(asked, known={"dear": 0.0})
    assert (decision.value, decision.because) == (False, {"dear": False})
    assert (decision.asked, decision.cost, asked.called) == ((), 0, [])
    assert rule.report().checks["dear"].skipped == 1


def test_a_known_resource_is_passed_on():
    asked = item()
    assert Rule(dear).decide(asked, known={"page": "cached"}).cost == 10
    assert [(call.name, call.arguments) for call in asked.calls] == [("dear", ("cached",))]


def test_a_known_value_does_not_get_round_a_guard():
    guarded = askless.check(scripted("guarded"), when=cheap)
    assert Rule(guarded).decide(item(cheap=False), known={"guarded": True}).value is False


def test_a_misspelt_known_name_is_refused():
    with pytest.raises(InputError, match='Did you mean "cheap"'):
        Rule(cheap).decide(item(), known={"cheep": True})


def test_known_results_are_not_a_saving_over_the_written_order():
    rule = Rule(cheap & dear, strategy="written")
    for _ in range(20):
        rule.decide(item(), known={"dear": True})
    assert rule.report().estimated_saving == pytest.approx(1)


def test_a_failed_resource_is_named_with_the_check_that_needs_it():
    with pytest.raises(Failure) as caught:
        Rule(dear)(item(page=Failure()))
    assert caught.value.__notes__ == ['Raised by resource "page", which check "dear" needs.']


def test_an_exception_that_is_raised_again_gets_one_note():
    rule, failure = Rule(cheap), Failure()
    for _ in range(2):
        with pytest.raises(Failure):
            rule(item(cheap=failure))
    assert failure.__notes__ == ['Raised by check "cheap".']


def test_a_frozen_exception_is_raised_as_it_was():
    @dataclass(frozen=True)
    class Refused(Exception):
        status: int

    def api(item):
        raise Refused(429)

    with pytest.raises(Refused):
        Rule(askless.check(api))(None)


def test_a_value_with_no_truth_is_a_failure():
    items = [item() for _ in range(150)] + [item(cheap=np.array([1, 2]))]
    rule = Rule(cheap, strategy="written", on_error="unknown")
    assert list(rule.map(items)) == [True] * 150 + [None]
    assert "ndarray" in str(rule.decide(items[-1]).errors["cheap"])
    assert rule.report().checks["cheap"].failed == 2


@pytest.mark.parametrize("bad", [3, 150])
def test_a_check_that_raises_stop_iteration_does_not_end_a_stream_quietly(bad):
    rule = Rule(askless.check(lambda n: n != bad or next(iter([])), cost=1), strategy="written")
    with pytest.raises(RuntimeError):
        list(rule.map(range(200)))
