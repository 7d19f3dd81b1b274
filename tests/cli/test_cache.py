"""`askless run --cache`, `--strict`, and `askless cache`."""

import json
from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.jobs.conftest import paid_rules  # noqa: F401
from tests.jobs.paid import calls, run, write_lines


@pytest.fixture(autouse=True)
def records(paid_rules):  # noqa: F811
    write_lines("in.jsonl", range(100))


def test_a_cache_is_shown_and_a_checks_results_are_dropped():
    run("even in.jsonl --cache paid.db")
    assert "The cache gave 100 results" in run("in_turn in.jsonl --cache paid.db").stderr
    assert len(calls()) == 150
    assert " ".join(askless("cache paid.db").stdout.split()).endswith("even 100 100 screen 50 50")
    assert 'Did you mean "screen"?' in askless("cache paid.db --drop scren").stderr
    [left] = json.loads(askless("cache paid.db --drop screen --json").stdout)["holdings"]
    assert left == {"name": "even", "version": None, "results": 100, "cost": 100}
    run("in_turn in.jsonl --cache paid.db")
    assert len(calls()) == 200


def test_other_files_are_left_alone():
    assert "no such file" in askless("cache missing.db").stderr
    assert "not a whole askless store" in askless("cache in.jsonl").stderr
    assert "INPUT and --cache are both" in run("even in.jsonl --cache in.jsonl").stderr


def test_strict_tells_of_a_failed_record_by_its_exit_status():
    Path("fail-even7").touch()
    assert run("even in.jsonl --failures f.jsonl").returncode == 0
    assert run("even in.jsonl --failures f.jsonl --strict").returncode == 3


@pytest.mark.parametrize(("options", "most"), [("", 11), ("--concurrency 2", 5 + 32)])
def test_strict_stops_when_every_call_fails(options, most):
    """A stop comes in its record's turn, and until then 16 are open for each call at once."""
    Path("fail-all").touch()
    result = run(f"even in.jsonl --failures f.jsonl --strict {options}")
    assert result.returncode == 3
    assert 'The last 5 calls of "even" have all failed: PermissionError' in result.stderr
    assert len(calls()) <= most
