"""`save` and `load`, as the rule changes and as the file gets damaged."""

import json
import random
from pathlib import Path

import pytest

import askless
from askless import InputError, Rule

VERSION_1 = Path(__file__).with_name("state-version-1.json")
"""Written by `trained().save`. It must stay as it is, and stay readable."""

common = askless.check(lambda number: number % 50, name="common", cost=1)


def rare(version=None, resource_version=None):
    digit = askless.resource(lambda n: n % 10, name="digit", cost=0, version=resource_version)
    return askless.check(lambda n, d: d == 1, name="rare", cost=2, needs=[digit], version=version)


def trained():
    rule = Rule(common & rare())
    list(rule.map(range(200)))
    return rule


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.json"


def test_a_rule_resumes_where_it_stopped(path):
    first = trained()
    first.save(str(path))
    second = Rule(common & rare())
    second(1)
    assert second.load(path).report() == first.report()
    assert list(path.parent.iterdir()) == [path]


def test_a_file_of_the_first_format_is_read():
    report = Rule(common & rare()).load(VERSION_1).report()
    assert (report.items, report.answers["true"], report.order) == (200, 20, ["rare", "common"])
    assert report.spent == report.checks["common"].asked + 2 * report.checks["rare"].asked


def test_adding_a_check_keeps_the_rest():
    new = askless.check(lambda number: number > 5, name="new", cost=50)
    rule = Rule(new & common & rare()).load(VERSION_1)
    report = rule.report()
    assert (report.order[0], report.checks["rare"].true, report.checks["new"].asked) == (
        "rare",
        20,
        0,
    )
    assert list(rule.filter(range(30))) == [11, 21]


def test_removing_a_check_keeps_the_rest():
    report = Rule(rare()).load(VERSION_1).report()
    assert {name: row.true for name, row in report.checks.items()} == {"rare": 20}


@pytest.mark.parametrize("changed", [rare(version=2), rare(resource_version="b")])
def test_a_new_version_discards_what_was_learned_about_that_check_alone(changed, path):
    Rule(common & changed).load(VERSION_1).save(path)
    for file in (VERSION_1, path):
        checks = Rule(common & changed).load(file).report().checks
        assert checks["rare"].asked == 0
        assert checks["common"].true >= 20


def test_a_price_that_was_removed_is_no_longer_billed(path):
    priced = Rule(askless.check(bool, cost=1e6), strategy="written")
    list(priced.map(range(10)))
    priced.save(path)
    measured = Rule(askless.check(bool), strategy="written").load(path)
    list(measured.map(range(300)))
    assert measured.report().spent < 11e6


def test_the_file_stops_growing_and_loses_no_count(path):
    rule, sizes = Rule(common, strategy="written"), []
    for number in range(1, 601):
        worker = Rule(common, strategy="written")
        worker(number)
        rule.merge(worker)
        if number % 300 == 0:
            rule.save(path)
            sizes.append(path.stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]
    assert Rule(common).load(path).merge(rule).report().items == 600
    assert rule.merge(Rule(common).load(path)).report().items == 600


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole"),
        (VERSION_1.read_bytes()[:300], "not a whole"),
        (b"\x80\x04\xff", "not a whole"),
        (b'{"name": "package.json"}', "not a whole"),
        (b'{"x": ' + b"[" * 100_000, "not a whole"),
        (b'{"format": "askless-plan", "version": 1}', 'an "askless-plan" file'),
        (b'{"format": "askless-state", "version": 99}', "Upgrade askless"),
    ],
    ids=["empty", "truncated", "binary", "foreign", "deep", "other format", "newer"],
)
def test_a_bad_file_is_refused_by_name_and_the_rule_is_unharmed(content, message, path):
    path.write_bytes(content)
    rule = Rule(common)
    rule(1)
    with pytest.raises(InputError, match=f"state.json.*{message}"):
        rule.load(path)
    assert rule.report().items == 1


def test_a_file_that_an_editor_saved_again_is_read(path):
    path.write_bytes(b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n"))
    assert Rule(common & rare()).load(path).report().items == 200


def places(value):
    """Every container in some JSON, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places(value[key])]]


def test_a_damaged_file_is_refused_or_leaves_the_answers_right(path):
    rng, loaded = random.Random(0), 0
    odd = [0, 1, -1, 5e-324, 1e-300, 1e149, 2**62, "", "rare", "digit", None, True, [], {}]
    for _ in range(250):
        state = json.loads(VERSION_1.read_bytes())
        container, key = rng.choice(places(state))
        container[key] = rng.choice(odd)
        if rng.random() < 0.2:
            del container[key]
        path.write_text(json.dumps(state))
        rule = Rule(common & rare())
        try:
            rule.load(path)
        except InputError:
            continue
        loaded += 1
        assert list(rule.filter(range(3))) == [1]
        json.dumps(rule.report().to_dict(), allow_nan=False)
    assert 30 < loaded < 220
