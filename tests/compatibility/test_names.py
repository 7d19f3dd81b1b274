"""Calls that were written for release 0.1.0 still bind, and mean the same."""

import json
import pkgutil

import pytest

import askless
from askless.learn import Prediction
from tests.compatibility import shop
from tests.compatibility.usage import SAMPLES, parameters

RELEASED = json.loads((SAMPLES / "parameters.json").read_text())
CLASSES = "Check Resource Expression Decision Report Plan InputError RareAnswerWarning"


def positions(signature):
    return [name for name, (kind, _) in signature.items() if "POSITIONAL" in kind]


@pytest.mark.parametrize("name", RELEASED)
def test_old_calls_bind_with_the_same_defaults(name):
    old, new = RELEASED[name], parameters(name)
    assert positions(new)[: len(positions(old))] == positions(old)
    for parameter, (kind, default) in old.items():
        if kind == "VAR_KEYWORD":  # Its options may be spelled out. They are tested below.
            continue
        new_kind, new_default = new[parameter]
        assert new_kind in (kind, "POSITIONAL_OR_KEYWORD"), parameter
        assert default in (None, new_default), parameter
    required = {key for key, (kind, default) in new.items() if not default and "VAR" not in kind}
    assert required <= set(old)


@pytest.mark.parametrize("name", CLASSES.split())
def test_classes_are_exported(name):
    assert name in askless.__all__
    assert isinstance(pkgutil.resolve_name(f"askless.{name}"), type)


def test_classes_keep_their_bases():
    assert issubclass(askless.InputError, ValueError)
    assert issubclass(askless.RareAnswerWarning, UserWarning)
    assert issubclass(askless.Check, askless.Expression)
    assert issubclass(Prediction, askless.Decision)


def test_checks_and_resources_take_every_option():
    shared = {"batch": 2, "isolate": False, "limit": askless.Limit(2, 1000), "version": 1}
    word = askless.resource(fn=list, name="word", cost=1, needs=[], **shared)
    short = askless.check(
        fn=lambda items, words: [len(each) < 3 for each in words],
        name="short",
        cost=2,
        needs=[word],
        when=askless.check(bool, name="filled", cost=0),
        otherwise=askless.UNKNOWN,
        always=True,
        exact=True,
        **shared,
    )
    assert isinstance(word, askless.Resource) and isinstance(short, askless.Check)
    rule = askless.Rule(short)
    assert list(rule.map(["a", "", "long"])) == [True, None, False]
    assert rule.report().spent == 6


def test_a_check_with_no_options_is_named_after_its_function_and_timed():
    guarded = askless.check(len, when=askless.check(str.isalpha))
    rule = askless.Rule(guarded)
    assert rule.decide("12").value is False
    assert rule.decide("12").asked == ("isalpha",)
    assert (guarded("abc"), rule.report().unit) == (3, "seconds")


def test_a_rule_keeps_its_attributes():
    rule = askless.Rule(shop.ship).replace(on_error="unknown", price_per_second=2, max_spend=9)
    assert (rule.on_error, rule.price_per_second, rule.max_spend) == ("unknown", 2, 9)
    assert rule.is_async is False
    assert [check.name for check in rule.checks] == ["honest", "abroad", "banned", "large"]
    assert str(rule.expression) == "honest and not banned and (large or abroad)"


def test_a_decision_keeps_its_fields():
    order = {"price": 13}
    decision = askless.Rule(shop.ship, strategy="written").decide(order)
    assert (decision.item, decision.value, decision.cost) == (order, False, 50)
    assert decision.because == decision.values == {"honest": False}
    assert (decision.asked, decision.errors) == (("honest",), {})
    assert (decision.exact, decision.reason) == (True, None)
