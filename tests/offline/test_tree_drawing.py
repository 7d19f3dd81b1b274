"""A drawn tree's answers are held to the rule's own."""

from itertools import product

import askless

COSTS = {"a": 1, "b": 2, "c": 3}


def planned(rule, costs, method):
    rates = dict.fromkeys(costs, 0.5)
    return askless.plan(rule, costs=costs, probabilities=rates, method=method)


def test_each_path_ends_in_the_rules_answer():
    plan = planned("not a and not b or not a and not c or not b and not c", COSTS, "interleave")
    for values in product([False, True], repeat=3):
        item, place = dict(zip(COSTS, values, strict=True)), plan.drawing
        while not isinstance(place, str):
            place = place.if_true if item[place.ask] else place.if_false
        assert place == f"the answer is {str(sum(values) < 2).lower()}"


def test_a_large_tree_is_cut_short_and_says_so():
    costs = {f"c{n}": 1 + n for n in range(9)}
    checks = [askless.check(bool, name=name) for name in costs]
    text = str(planned(askless.at_least(4, *checks), costs, "k-of-n"))
    assert "(not shown)" in text
    assert text.count("If true") == 15


def test_a_loaded_plan_has_no_rule_to_give_answers(tmp_path):
    plan = planned("a and b or a and c or b and c", COSTS, "interleave")
    plan.save(tmp_path / "plan.json")
    loaded = askless.Plan.load(tmp_path / "plan.json")
    assert loaded == plan
    assert "follows a decision tree of" in str(loaded)
