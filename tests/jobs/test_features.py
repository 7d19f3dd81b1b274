"""`askless run --features`: in one process, on workers, and after a failure."""

import json
from pathlib import Path

import pytest

from tests.budget.streams import exceeds
from tests.cli.command import askless
from tests.stand_ins.judged import records

RULES = """
import askless

@askless.check(cost=1)
def judge(record):
    return record["label"]

fragile = askless.Rule(judge, features=lambda record: record["score"] / (record["id"] % 10 > 0))
"""
RUN = "run rules.py:judge in.jsonl --output out.jsonl --max-error 0.1 --seed 0 --json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("in.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records(1000)))


def finished(arguments):
    """The report of a run whose output is within its budget."""
    result = askless(arguments)
    assert result.returncode == 0, result.stderr
    kept = {json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()}
    assert not exceeds([(each["id"] in kept) != each["label"] for each in records(1000)], 0.1)
    return json.loads(result.stdout)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_the_flag_saves_calls(workers):
    report = finished(f"{RUN} --features title --features score --workers {workers}")
    assert report["budget"]["shortcuts_by_kind"]["stand-in"] > 400


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_failed_feature_does_not_fail_its_record(workers):
    report = finished(f"{RUN.replace(':judge', ':fragile')} --failures f.jsonl --workers {workers}")
    assert report["feature_failures"] == 100
    assert Path("f.jsonl").read_text() == ""


@pytest.mark.parametrize(
    "flags", ["", "--failures failed.jsonl", pytest.param("--workers 2", marks=pytest.mark.slow)]
)
def test_a_misspelt_field_is_not_blamed_on_a_record(flags):
    result = askless(f"{RUN} --features titel {flags}")
    assert result.returncode != 0
    assert " ".join(result.stderr.split()).endswith(
        'in.jsonl: The feature "titel" is not a field of the items. Did you mean "title"?'
    )


def test_a_resumed_run_keeps_its_model_and_its_budget():
    lines = Path("in.jsonl").read_text().splitlines(keepends=True)
    Path("in.jsonl").write_text("".join([*lines[:600], "{broken\n"]))
    command = f"{RUN} --features title --state state.json"
    assert "--resume" in askless(command).stderr
    Path("in.jsonl").write_text("".join(lines))
    report = finished(f"{command} --resume")
    [model] = json.loads(Path("state.json").read_text())["stand_in"]["models"].values()
    assert sum(model["labels"]) == report["checks"]["judge"]["asked"] < 650
