"""Cases drawn from what has gone wrong for the users of other systems."""

import itertools
import math
import random
from operator import itemgetter

import pytest

import askless
from askless import UNKNOWN, Rule, all_of
from tests.support import Item, scripted


def items(count, **rates):
    rng = random.Random(0)
    scripts = ({name: rng.random() < rate for name, rate in rates.items()} for _ in range(count))
    return list(itertools.starmap(Item, enumerate(scripts)))


def check(name, cost, **options):
    return askless.check(scripted(name), cost=cost, **options)


def test_every_written_order_gives_the_same_answers_at_nearly_the_same_cost():
    sample, costs = items(3000, dear=0.5, middling=0.8, cheap=0.2), []
    for order in itertools.permutations(
        [check("dear", 50), check("middling", 5), check("cheap", 1)]
    ):
        rule = Rule(all_of(order))
        assert list(rule.map(sample)) == [all(item.script.values()) for item in sample]
        costs.append(rule.report().spent)
    assert max(costs) < 1.03 * min(costs)


def test_at_equal_cost_the_most_selective_check_comes_first():
    rule = Rule(check("a", 1) & check("b", 1) & check("c", 1))
    list(rule.map(items(3000, a=0.6, b=0.25, c=0.14)))
    assert rule.report().order == ["c", "b", "a"]


def test_two_checks_cause_one_download_and_only_for_items_that_need_it():
    download = askless.resource(scripted("download"), cost=100)
    a, b = check("a", 1, needs=[download]), check("b", 1, needs=[download])
    sample = items(300, download=1, a=0.9, b=0.9, listed=0.2)
    list(Rule(a & b & check("listed", 1)).map(sample))
    for item in sample:
        assert item.called.count("download") == item.script["listed"]


def test_a_check_in_two_branches_runs_once():
    shared, sample = check("shared", 1), items(100, shared=0.5, a=0.5, b=0.5)
    list(Rule((shared & check("a", 1)) | (~shared & check("b", 1))).map(sample))
    assert {item.called.count("shared") for item in sample} == {1}


def test_a_range_test_protects_acos_even_when_acos_runs_first():
    in_range = askless.check(lambda x: -1 <= x <= 1, name="in_range", cost=100)
    acos_small = askless.check(lambda x: math.acos(x) < 1, name="acos_small", cost=1)
    numbers = [tenths / 10 for tenths in range(-20, 20)] * 5
    for expression in (in_range & acos_small, acos_small & in_range):
        rule = Rule(expression)
        assert list(rule.filter(numbers)) == [0.6, 0.7, 0.8, 0.9, 1.0] * 5
        assert rule.report().checks["acos_small"].failed > 0


def test_a_guarded_metric_sees_no_other_items_however_cheap_it_is():
    metric = check("metric", 0, when=check("is_sql", 100))
    sample = items(500, is_sql=0.5, metric=0.1, other=0.5)
    list(Rule(metric & check("other", 100)).map(sample))
    assert {item.script["is_sql"] for item in sample if "metric" in item.called} == {True}


def test_the_judge_sees_only_undecided_items():
    sample = items(1000, judge=0.5, exact_match=0.6)
    list(Rule(check("judge", 1000) | check("exact_match", 1)).map(sample))
    for item in sample:
        assert ("judge" in item.called) is not item.script["exact_match"]


@pytest.mark.parametrize("costs", [(1, 2), (2, 1)])
def test_not_over_and_follows_the_three_valued_table(costs):
    a, b = (askless.check(itemgetter(at), name="ab"[at], cost=costs[at]) for at in (0, 1))
    rows = itertools.product((True, False, UNKNOWN), repeat=2)
    table = [False, True, None, True, True, True, None, True, None]
    assert list(Rule(~(a & b)).map(rows)) == table


def test_each_rejection_names_its_reason_and_the_report_counts_them():
    rule = Rule(check("a", 1) & check("b", 2))
    rejected = [each for each in rule.decisions(items(200, a=0.5, b=0.5)) if not each]
    for decision in rejected:
        [(name, outcome)] = decision.because.items()
        assert outcome is decision.item.script[name] is False
    for name, row in rule.report().checks.items():
        assert row.decided == 200 - len(rejected) + sum(name in each.because for each in rejected)
