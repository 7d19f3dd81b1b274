"""Copies of a rule, in this process and in others, and merging what they learn."""

import copy
import multiprocessing
import os
import pickle
import threading

import pytest

import askless
from askless import Rule


@pytest.fixture
def rule():
    """It has seen 200 items, and learned that the dearer check should go first."""
    tens = askless.resource(lambda number: number % 10, name="tens", cost=0)
    common = askless.check(lambda number: number % 50, name="common", cost=1)
    rare = askless.check(lambda number, tens: tens == 1, name="rare", cost=2, needs=[tens])
    rule = Rule(common & rare, on_error="unknown")
    list(rule.map(range(200)))
    return rule


def pickled(rule):
    return pickle.loads(pickle.dumps(rule))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_copy_knows_the_same_and_goes_its_own_way(rule, duplicate):
    twin = duplicate(rule)
    assert twin.report() == rule.report()
    assert twin.report().order == ["rare", "common"]
    assert list(twin.map([1, 2, "bad"])) == [True, False, None]
    assert (twin.report().items, rule.report().items) == (203, 200)


def test_merging_counts_shared_history_once(rule):
    left, right = copy.copy(rule), pickled(rule)
    spent = rule.report().spent
    for each, count in ((rule, 10), (left, 20), (right, 40)):
        spent += sum(decision.cost for decision in each.decisions(range(count)))
    left.merge(right)
    for other in (left, right, left, rule):
        assert rule.merge(other).report().items == 270
    assert right.merge(rule).report().answers["true"] == 27
    assert rule.report().spent == right.report().spent == spent


def test_merging_again_adds_only_what_is_new(rule):
    twin = copy.copy(rule)
    for total in (210, 220):
        list(twin.map(range(10)))
        assert rule.merge(twin).report().items == total


def test_a_fresh_rule_learns_the_order_by_merging(rule):
    fresh = Rule(rule.expression)
    assert fresh.report().order == ["common", "rare"]
    assert fresh.merge(rule).report().order == ["rare", "common"]


def test_lambdas_work_in_a_spawned_process(rule):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(rule, [1, 2, 11]).get(timeout=60) == [True, False, True]


def test_a_check_that_cannot_be_pickled_is_named(rule):
    lock = threading.Lock()
    locked = askless.check(lambda item: lock.locked(), name="locked")
    with pytest.raises(pickle.PicklingError, match='check "locked" cannot be pickled'):
        pickle.dumps(Rule(rule.expression & locked))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_processes_each_count_for_themselves(rule, tmp_path):
    def work(path):
        list(rule.map(range(30)))
        rule.save(path)

    paths = [tmp_path / "first.json", tmp_path / "second.json"]
    for path in paths:
        child = multiprocessing.get_context("fork").Process(target=work, args=[path], daemon=True)
        child.start()
        child.join(timeout=60)
    list(rule.map(range(5)))
    for path in paths:
        rule.merge(Rule(rule.expression).load(path))
    assert rule.report().items == 200 + 30 + 30 + 5
