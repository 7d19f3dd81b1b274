"""A report as plain data, as text and as HTML."""

import io
import json

import pytest
from rich.console import Console

import askless
from askless import Rule
from askless.reports.views import duration, figure
from tests.stand_ins.judged import judged, label, records


def report_on(name="odd"):
    half = askless.resource(lambda number: number / 2, name="half", cost=10)
    odd = askless.check(lambda number: number % 2, name=name, cost=1)
    big = askless.check(lambda number, half: half > 2, name="big", cost=3, needs=[half])
    rule = Rule(odd & big, strategy="written", on_error="unknown")
    list(rule.map([1, 2, 5, 7, None]))
    return rule.report()


def test_plain_data_holds_the_counts_and_survives_json():
    data = report_on().to_dict()
    assert json.loads(json.dumps(data)) == data
    assert data["answers"] == {"true": 2, "false": 2, "unknown": 0, "failed": 1}
    assert (data["unit"], data["spent"], data["order"]) == ("price", 54, ["odd", "big"])
    fetches = {"fetched": 4, "failed": 1, "cost": 40, "seconds": None, "is_feature": False}
    assert data["resources"]["half"] == fetches
    counts = {"asked": 4, "true": 2, "false": 1, "unknown": 0, "failed": 1, "skipped": 1}
    assert data["checks"]["big"] == counts | {"decided": 3, "cost": 9, "seconds": None}


def test_text_shows_the_counts_and_the_bill():
    lines = [" ".join(line.split()) for line in str(report_on()).splitlines()]
    assert lines[0] == "5 items: 2 true, 2 false, 1 failed."
    assert lines[1] == "Spent 54 on 13 calls, or 10.80 per item."
    assert {"big 4 2 1 1 1 9", "half (shared) 4 1 40"} <= set(lines)


def test_a_rule_that_has_seen_nothing_claims_no_saving():
    report = Rule(askless.check(bool)).report()
    assert (report.items, report.spent, report.estimated_saving) == (0, 0, None)
    assert "saving" not in str(report)


def test_one_check_has_no_order_to_speak_of():
    rule = Rule(askless.check(bool, cost=0.0003))
    list(rule.map(range(2000)))
    text = str(rule.report())
    assert "Spent 0.60 on 2,000 calls, or 0.30 per 1,000 items." in text
    assert "saving" not in text and "order" not in text


def test_a_free_check_shows_its_time_and_no_money():
    free, paid = askless.check(bool, name="free"), askless.check(bool, name="paid", cost=1)
    rule = Rule(free & paid, strategy="written")
    rule(0)
    text = str(rule.report())
    assert "Spent nothing." in text and "free (" in text
    assert "e-" not in text


def test_mistakes_stand_beside_a_saving_under_a_budget():
    cheap = askless.check(lambda n: n % 2, name="cheap", cost=1)
    rule = Rule(cheap & askless.check(lambda n: True, name="dear", cost=50), max_error=0.1, seed=0)
    list(rule.map(range(3000)))
    report = rule.report()
    before_the_table = str(report).split("\n\n")[0]
    assert f"the saving is {report.estimated_saving:.2f}×" in before_the_table
    assert f"At most {report.budget.mistakes_bound} of 3,000 answers" in before_the_table
    assert list(report.headlines())[-2:] == ["Estimated saving", "Wrong answers, at most"]


def test_every_kind_of_question_leads_with_the_answer_the_bill_the_saving_and_the_promise():
    items = records(1500)
    rule = judged("title", max_error=None, min_recall=0.9, min_precision=0.8, max_spend=1000)
    labeller = askless.Labeller(askless.resource(label, cost=1), features="title", max_error=0.1)
    for decider, answer, promise in (rule, "1,500", "Prec"), (labeller, "Labelled", "At most"):
        list(decider.map(items, whole=True))
        lines = [*decider.report().blocks()]
        assert all(map(str.startswith, lines, [answer, "Spent", "Asking about every", promise]))
        assert "stand-in" not in str(decider.report())
    assert "Precision is at least 80%, and recall is at least 90%" in [*rule.report().lead()][3]


def test_html_escapes_names():
    html = report_on("<script>&")._repr_html_()
    assert "<script>" not in html
    assert "<td>&lt;script&gt;&amp;</td>" in html


@pytest.mark.parametrize(
    ("name", "shown"), [("[/red] [b]x :cat:", "[/red] [b]x :cat:"), ("a\n\x1b[2Jb", r"a\n\x1b[2Jb")]
)
def test_a_terminal_shows_markup_and_control_characters_as_text(name, shown):
    console = Console(file=io.StringIO(), width=120, color_system=None)
    console.print(report_on(name))
    assert console.file.getvalue().count(shown) == 1


def test_a_wide_rule_shows_its_dearest_checks_and_says_so():
    rule = Rule(askless.all_of(askless.check(bool, name=f"c{n}", cost=n) for n in range(70)))
    rule(1)
    text = str(rule.report())
    assert " c69 " in text
    assert " c9 " not in text
    assert "The 10 checks that cost least are not shown." in text


def test_figures_and_durations():
    assert list(map(figure, [1000, 0.5, 1234567.8, 2e-7])) == ["1,000", "0.5", "1,234,568", "2e-07"]
    assert list(map(duration, [0, 5e-8, 2.5e-5, 90])) == ["0", "50 ns", "25 µs", "90 s"]
