"""What the report says of shortcuts, against what a caller can count."""

import warnings
from collections import Counter

import pytest

from askless import RareAnswerWarning
from tests.stand_ins.judged import calls, judged, label, records

SIZE = 1500


@pytest.fixture(scope="module")
def run():
    """Some true items look false, so that most mistakes are of one kind."""
    items = records(SIZE)
    for record in items:
        record["label"] |= record["noise"] < 0.06
    rule = judged()
    return rule, list(rule.decisions(items))


def test_the_counts_are_those_of_the_decisions(run):
    rule, decisions = run
    budget, shortcuts = rule.report().budget, sum(not each.exact for each in decisions)
    assert budget.shortcuts == sum(budget.shortcuts_by_kind.values()) == shortcuts
    assert budget.shortcuts_by_kind["stand-in"] > 0.9 * shortcuts
    assert budget.calls_saved == SIZE - calls(rule)
    assert budget.true_answers == sum(map(bool, decisions))


def test_each_kind_of_mistake_has_its_own_bound(run):
    rule, decisions = run
    budget = rule.report().budget
    wrong = Counter(each.value for each in decisions if each.value != label(each.item))
    assert wrong[True] <= budget.wrong_true_bound < budget.wrong_false_bound
    assert 0 < wrong[False] <= budget.wrong_false_bound <= budget.mistakes_bound <= 0.1 * SIZE
    assert f"{budget.wrong_true_bound} answers are wrongly true" in " ".join(budget.blocks())


def test_the_share_asked_is_that_of_each_stretch(run):
    rule, decisions = run
    start = 0
    for end, share in rule.report().budget.share_asked:
        assert share * (end - start) == pytest.approx(sum(d.exact for d in decisions[start:end]))
        start = end
    assert start == SIZE


def test_the_bounds_survive_a_save(run, tmp_path):
    run[0].save(tmp_path / "state.json")
    before, after = run[0].report().budget, judged().load(tmp_path / "state.json").report().budget
    for name in ("wrong_true_bound", "wrong_false_bound", "shortcuts_by_kind", "share_asked"):
        assert getattr(after, name) == getattr(before, name)


@pytest.mark.parametrize("features", [None, pytest.param("score", marks=pytest.mark.slow)])
def test_a_rare_answer_is_warned_of(features):
    rule = judged(features, max_error=0.05)
    with pytest.warns(RareAnswerWarning, match="Add min_recall"):
        list(rule.map(records(2500, positives=0.07)))
    assert "min_recall" in rule.report().budget.warning


@pytest.mark.parametrize(("positives", "min_recall"), [(0.07, 0.9), (0.2, None)])
def test_a_protected_or_common_answer_is_not(positives, min_recall):
    rule = judged(None, max_error=0.05, min_recall=min_recall)
    with warnings.catch_warnings(action="error"):
        list(rule.map(records(2500, positives=positives)))
    assert rule.report().budget.warning is None
