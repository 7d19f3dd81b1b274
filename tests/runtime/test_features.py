"""What `features=` accepts and refuses, and what a feature's failure costs."""

import functools
import operator

import pytest

from askless import InputError
from askless.runtime.edits.bytecode import bytecode_digest
from tests.stand_ins.judged import calls, judge, judged, records


@pytest.mark.parametrize("features", [3, {"title": 1}, ["title", None], judge()])
def test_what_is_not_a_feature_is_refused(features):
    with pytest.raises(TypeError, match="feature"):
        judged(features)


@pytest.mark.parametrize("field", ["titel", "Title", "titles"])
def test_a_misspelt_field_is_refused_before_anything_is_paid(field):
    rule = judged(field)
    with pytest.raises(InputError, match=f'"{field}" is not a field.*Did you mean "title"'):
        rule(records(1)[0])
    assert calls(rule) == 0


def test_a_field_that_no_item_has_is_refused():
    with pytest.raises(InputError, match=r'"abstract" is not a field.*Choose from: id, label'):
        list(judged("abstract").map(records(100)))


def test_plain_text_has_no_fields():
    with pytest.raises(InputError, match="Give a function"):
        judged("title", judge(str.isdigit))("7")


@pytest.mark.parametrize("field", ["abstract", "address2"])
def test_a_field_that_the_first_items_lack_is_a_missing_value(field):
    items = [each | {"address1": "Elm Street"} for each in records(60)]
    items[10][field] = "Flat 3"
    rule = judged(field)
    assert list(rule.map(items)) == [each["label"] for each in items]
    assert rule.report().feature_failures == 0


def test_an_attribute_may_be_private_or_computed():
    class Paper:
        _id = 7

        def __getattr__(self, name):
            if name != "title":
                raise AttributeError(name)
            return "On search"

    rule = judged(["_id", "title"], judge(lambda paper: True), max_error=0.001, min_precision=0.99)
    assert all(rule.map([Paper()] * 60))


@pytest.mark.parametrize("bad", [lambda: 1 / 0, object], ids=["raises", "wrong type"])
def test_a_failure_costs_that_item_its_shortcut_and_is_counted(bad):
    failed = set()

    def score(record):
        if record["id"] % 10:
            return record["score"]
        failed.add(record["id"])
        return bad()

    rule = judged(score)
    decisions = list(rule.decisions(records(800)))
    assert all(decisions[at].exact and decisions[at].value is not None for at in failed)
    assert rule.report().feature_failures == len(failed) == 80
    assert calls(rule) < 500


def closing_over(value):
    return lambda item: item[value]


@pytest.mark.parametrize(
    "make",
    [
        closing_over,
        operator.itemgetter,
        operator.methodcaller,
        lambda value: functools.partial(getattr, value),
        lambda value: lambda item, key=value: item[key],
        lambda value: lambda item, *, key=value: item[key],
    ],
)
def test_a_fingerprint_follows_what_a_function_was_made_with(make):
    assert bytecode_digest(make("a")) == bytecode_digest(make("a")) != bytecode_digest(make("b"))


def test_a_fingerprint_ignores_what_a_function_changes_as_it_runs():
    count = 0

    def counting(item):
        nonlocal count
        count += 1
        return counting

    before = bytecode_digest(counting)
    assert bytecode_digest(counting(None)) == before
