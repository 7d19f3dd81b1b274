"""`askless learn`, and its rule file in `askless run` and `askless record`."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.command import askless

LEARN = "learn table.csv --costs costs.csv --steps 40"
ROWS = [(age, tsh) for age in (30, 40, 70, 80) for tsh in (1, 2, 8, 9)] * 6


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (f"p{n},{a},{t},{'yes' if a > 50 and t > 5 else 'no'}" for n, (a, t) in enumerate(ROWS))
    Path("table.csv").write_text("\n".join(["id,age,tsh,sick", *lines]))
    Path("costs.csv").write_text("check,cost,needs\nage,1,\ntsh,8,draw\ndraw,2,\n")


def output(arguments):
    result = askless(arguments)
    assert result.returncode == 0
    return result.stdout


def learn(options):
    return output(f"{LEARN} {options}")


def test_a_learned_rule_runs_and_records_at_the_reported_fees():
    report = json.loads(learn("--label sick --error-cost 100 --output rule.json --json"))
    assert (report["true_for"], report["unpriced"]) == ("sick = yes", ["id"])
    assert (report["chosen"]["error"], report["chosen"]["fees"]) == (0, 1 + 10 / 2)
    nothing, everything = report["buy_nothing"], report["buy_everything"]
    assert (nothing["cost"], nothing["recall"], nothing["precision"]) == (25, 0, None)
    assert (everything["cost"], everything["recall"], everything["precision"]) == (11, 1, 1)
    cheapest = report["frontier"][0]
    assert (cheapest["fees"], cheapest["misses"], cheapest["cost"]) == (0, 0.25, 2.5)

    done = askless("run rule.json table.csv")
    assert "True stands for sick = yes." in done.stderr
    kept = done.stdout.splitlines()[1:]
    assert [line.split(",")[-1] for line in kept] == ["yes"] * (len(ROWS) // 4)
    output("record rule.json table.csv trace")
    assert Path("trace/rule.txt").read_text().strip() == report["rule"]


def test_several_classes_are_learned_and_each_can_be_listed():
    classes = ["none" if age < 50 else "mild" if tsh < 5 else "severe" for age, tsh in ROWS]
    lines = (f"{age},{tsh},{name}" for (age, tsh), name in zip(ROWS, classes, strict=True))
    Path("table.csv").write_text("\n".join(["age,tsh,grade", *lines]))
    report = json.loads(learn("--label grade --folds 2 --output rule.json --json"))
    assert report["true_for"] == "grade = mild or severe"
    assert report["chosen"]["confusion"] == [[24, 0, 0], [0, 48, 0], [0, 0, 24]]
    kept = output("run rule.json:severe table.csv").splitlines()[1:]
    assert [line.split(",")[-1] for line in kept] == ["severe"] * 24


def test_the_text_and_the_plot():
    text = learn("--label sick --positive no --error-cost 100 --miss-cost 200 --plot frontier.svg")
    assert "Answer sick = no when:" in text
    assert "100 / 200 (yours)" in text
    assert "finds 72 of the 72 with sick = no (recall 100.0%)" in text
    assert "What accuracy costs" in Path("frontier.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label id", "96 values.* --positive"),
        ("--label sick --positive yess", 'Did you mean "yes"'),
        ("--label sick --folds 30", "30 folds need"),
        ("--label sick --miss-cost 5", "needs --error-cost"),
        ("--label sick --output rule.txt", r"must end in \.json"),
        ("--label sick --plot gone/a.png", "no folder gone"),
    ],
)
def test_faults_are_named(options, message):
    result = askless(f"{LEARN} {options}")
    assert result.returncode == 1
    assert re.search(message, result.stderr)


def test_the_page_shows_the_rule_its_fees_and_the_frontier():
    learn("--label sick --error-cost 100 --report out.html")
    page = Path("out.html").read_text()
    assert all(part in page for part in ("tsh &gt; ", "<bdi>draw</bdi>", "What accuracy costs"))
