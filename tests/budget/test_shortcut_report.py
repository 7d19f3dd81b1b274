"""What the report says of shortcuts, against what a caller can count."""

from collections import Counter

import pytest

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
    assert f"{budget.wrong_true_bound} are wrongly true" in " ".join(budget.blocks())


def test_the_share_asked_is_that_of_each_stretch(run):
    rule, decisions = run
    start = 0
    for end, share in rule.report().budget.share_asked:
        assert share * (end - start) == pytest.approx(sum(d.exact for d in decisions[start:end]))
        start = end
    assert start == SIZE


def test_after_a_load_it_speaks_only_for_this_run(run, tmp_path):
    run[0].save(tmp_path / "state.json")
    rule = judged().load(tmp_path / "state.json")
    list(rule.map(records(10)))
    assert (rule.report().items, rule.report().budget.answers) == (SIZE + 10, 10)
    assert "Every answer in this run is exact." in str(rule.report())
