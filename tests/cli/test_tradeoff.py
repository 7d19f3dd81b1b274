"""`askless tradeoff`."""

import json
from pathlib import Path
from random import Random

import pytest

from tests.cli.command import askless


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, lines = Random(0), ["id;Size;colour;Sold"]
    for number in range(200):
        size, colour = rng.choice(["1,5", "8,5", "9,5", ""]), rng.choice(["red", "blue"])
        lines.append(f"p{number};{size};{colour};{size != '1,5' and colour == 'red'}")
    Path("table.csv").write_text("\n".join(lines))


def tradeoff(options):
    result = askless(f"tradeoff {options}")
    assert result.returncode == 0
    return result.stdout


@pytest.mark.slow
def test_a_messy_table_and_a_learner_of_ones_own():
    Path("mine.py").write_text(
        "from sklearn.dummy import *\nclass Own(DummyClassifier): ...\nguess, again = Own(), Own()"
    )
    result = json.loads(
        tradeoff(
            "table.csv --label sold --learner tree --learner mine.py:guess "
            "--learner mine.py:again --target-error 0 "
            "--positive false --price-per-label 2 --json --plot out.png --report out.html"
        )
    )
    assert [point["rows"] for point in result["points"] if not point["note"]] == [50, 100, 150] * 3
    assert (result["cheapest"]["learner"], result["cheapest"]["rows"]) == ("tree", 50)
    assert result["cheapest"]["cost"] == pytest.approx(100, abs=0.01)
    assert (result["true_for"], result["cheapest"]["recall"]) == ("false", 1)
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert "mine.py:guess" in Path("out.html").read_text()


@pytest.mark.parametrize(
    ("curve", "size", "frugal", "hungry"),
    [("dnf", 300, "exact", "halfspace"), ("bandit", 400, "halving", "banditron")],
)
@pytest.mark.slow
def test_on_the_talks_curves_the_slow_learner_needs_fewer_rows(curve, size, frugal, hungry):
    points = json.loads(tradeoff(f"--talk {curve} --size {size} --repeats 1 --json"))["points"]
    errors = {point["learner"]: point["error"] for point in points}
    assert errors[frugal] < 0.05 < errors[hungry]


@pytest.mark.slow
def test_the_talks_halfspace_curve_runs():
    assert "covering" in tradeoff("--talk halfspace --size 50 --repeats 1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("table.csv", "--label COLUMN"),
        ("table.csv --label id", "too many"),
        ("table.csv --label sold --categorical color", 'Did you mean "colour"'),
        ("--talk bandits", 'Did you mean "bandit"'),
    ],
)
def test_bad_input_is_refused(options, message):
    result = askless(f"tradeoff {options}")
    assert result.returncode == 1
    assert message in result.stderr
