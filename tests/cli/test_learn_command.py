"""`askless learn`, and its rule file in `askless run` and `askless record`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from askless import InputError
from askless.cli.main import app

ROWS = [(age, tsh) for age in (30, 40, 70, 80) for tsh in (1, 2, 8, 9)] * 6


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (f"p{n},{a},{t},{'yes' if a > 50 and t > 5 else 'no'}" for n, (a, t) in enumerate(ROWS))
    Path("table.csv").write_text("\n".join(["id,age,tsh,sick", *lines]))
    Path("costs.csv").write_text("check,cost,needs\nage,1,\ntsh,8,draw\ndraw,2,\n")


def learn(options):
    arguments = f"learn table.csv --costs costs.csv --steps 40 {options}".split()
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def askless(arguments):
    return subprocess.check_output([sys.executable, "-m", "askless", *arguments.split()], text=True)


def test_a_learned_rule_runs_and_records_at_the_reported_fees():
    report = json.loads(learn("--label sick --error-cost 100 --output rule.json --json"))
    assert (report["true_for"], report["unpriced"]) == ("sick = yes", ["id"])
    assert (report["chosen"]["error"], report["chosen"]["fees"]) == (0, 1 + 10 / 2)
    cheapest = report["frontier"][0]
    assert (cheapest["fees"], cheapest["misses"], cheapest["cost"]) == (0, 0.25, 2.5)

    kept = askless("run rule.json table.csv").splitlines()[1:]
    assert [line.split(",")[-1] for line in kept] == ["yes"] * (len(ROWS) // 4)
    askless("record rule.json table.csv trace")
    assert Path("trace/rule.txt").read_text().strip() == report["rule"]


def test_the_text_and_the_plot():
    text = learn("--label sick --positive no --error-cost 100 --miss-cost 200 --plot frontier.svg")
    assert "Answer sick = no when:" in text
    assert "100 / 200 (chosen)" in text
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
    with pytest.raises(InputError, match=message):
        learn(options)


def test_the_page_shows_the_rule_its_fees_and_the_frontier():
    learn("--label sick --error-cost 100 --report out.html")
    page = Path("out.html").read_text()
    assert all(part in page for part in ("tsh &gt; ", "<bdi>draw</bdi>", "What accuracy costs"))
