"""`askless plan`, and saved plans as the `--strategy` of other commands."""

import json

import pytest

from tests.cli.command import askless


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (trace := tmp_path / "trace").mkdir()
    (trace / "rule.txt").write_text("a or b\n")
    (trace / "costs.csv").write_text("check,cost,probability\na,4,0.5\nb,1,0.5\n")
    (trace / "outcomes.csv").write_text("a,b\n1,1\n0,1\n0,1\n1,0\n")


def test_a_saved_plan_replays_and_runs(tmp_path):
    plan = json.loads(askless("plan trace --json --output plan.json").stdout)
    assert (plan["order"], plan["expected_cost"], plan["lower_bound"]) == (["b", "a"], 2, 1.75)
    replayed = askless("replay trace --json --strategy plan.json,adaptive:plan.json")
    assert [each["mean_cost"] for each in json.loads(replayed.stdout)["strategies"]] == [2, 2]

    (tmp_path / "items.jsonl").write_text('{"a": 1, "b": 0}\n')
    (tmp_path / "rules.py").write_text(
        "import askless\n"
        "a = askless.check(lambda row: row['a'], name='a', cost=1)\n"
        "b = askless.check(lambda row: row['b'], name='b', cost=9)\n"
        "keep = askless.Rule(a | b)\n"
    )
    run = askless("run rules.py:keep items.jsonl --strategy plan.json --json")
    assert json.loads(run.stderr)["spent"] == 10


def test_probabilities_come_from_the_cost_table():
    shown = askless("plan trace/rule.txt --costs trace/costs.csv").stdout
    assert "settled: b, a." in shown and "Theorem 2.1" in shown


def test_the_output_cannot_replace_an_input():
    refused = askless(
        ["plan", "a or b", "--costs", "trace/costs.csv", "--output", "trace/costs.csv"]
    )
    assert refused.returncode == 1 and "a file of its own" in refused.stderr


def test_the_frontier_comes_as_data_and_as_a_plot(tmp_path):
    plan = json.loads(askless("plan trace --json --plot frontier.svg").stdout)
    assert plan["frontier"]["exact_saving"] == plan["written_cost"] / plan["expected_cost"]
    assert 0.02 in [budget["max_error"] for budget in plan["frontier"]["budgets"]]
    assert "Error budget" in (tmp_path / "frontier.svg").read_text()


def test_replay_takes_a_budget_and_counts_the_real_mistakes(tmp_path):
    (tmp_path / "trace/outcomes.csv").write_text("a,b\n" + "0,1\n0,0\n" * 25 + "1,0\n")
    flags = "--strategy adaptive --max-error 0.05 --items 5000 --seed 0"
    [run] = json.loads(askless(f"replay trace --json {flags}").stdout)["strategies"]
    assert 0 < run["mistakes"] <= run["report"]["budget"]["mistakes_bound"] <= 250
    assert run["saving"] > 2


@pytest.mark.parametrize(
    ("command", "picture"),
    [("plan trace --frontier", "What each budget"), ("replay trace", "Cost over time")],
)
def test_a_report_page_has_the_pictures(tmp_path, command, picture):
    assert askless(f"{command} --report out.html").returncode == 0
    page = (tmp_path / "out.html").read_text()
    assert all(title in page for title in (picture, "Where the cost goes", "The order of"))


def test_a_report_that_cannot_be_written_is_refused_before_the_work():
    result = askless("plan trace --report trace/costs.csv")
    assert (result.returncode, result.stdout) == (1, "")
    assert "must end in .html" in result.stderr
