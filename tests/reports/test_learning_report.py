"""The report of `askless learn` draws only rules that no other beats."""

from dataclasses import fields

from askless.files.rules import SavedSplit
from askless.reports.learning import LearningReport, Trial


def trial(name, fees, error):
    others = {each.name: 1 for each in fields(Trial)}
    return Trial(**others | {"name": name, "fees": fees, "error": error, "mistakes": error})


def test_a_beaten_rule_is_off_the_frontier_and_the_chosen_one_is_still_shown():
    trials = [trial("a", 2, 0.3), trial("b", 3, 0.35), trial("c", 9, 0.1), trial("d", 9, 0.2)]
    report = LearningReport(
        rule="x",
        true_for="y = 1",
        label="y",
        classes=["0", "1"],
        unpriced=[],
        rows=10,
        true_share=0.5,
        folds=2,
        all_fees=20,
        splits=[SavedSplit("x", ("1",), ("0",))],
        chosen=trials[3],
        trials=trials,
        buy_nothing=trial("buy nothing", 0, 0.5),
        buy_everything=trial("buy everything", 20, 0.15),
    )
    assert [each["name"] for each in report.to_dict()["frontier"]] == ["buy nothing", "a", "c"]
    assert report.figure().axes[0].lines[0].get_xydata().tolist() == [[0, 0.5], [2, 0.3], [9, 0.1]]
    assert "d (yours)" in repr(report) and "left out: b." in repr(report)
