"""State files and outputs under kills, full disks and runs at once."""

import json
import resource
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import askless
from tests.cli.command import in_subprocess, start
from tests.jobs.paid import calls, hidden, killed_at, run, write_lines


@pytest.fixture(autouse=True)
def records(paid_rules):
    write_lines("in.jsonl", range(200))
    write_lines("more.jsonl", range(200, 230))


@contextmanager
def paused_run(arguments):
    Path("wait-even100").touch()
    with start(f"run rules.py:even in.jsonl {arguments}") as process:
        try:
            while "even100" not in calls():
                assert process.poll() is None
                time.sleep(0.01)
            yield
        finally:
            Path("wait-even100").unlink()
            process.communicate(timeout=60)
    assert process.returncode == 0


def report(arguments):
    return json.loads(run(f"{arguments} --json").stdout)


@pytest.mark.parametrize("then", ["--output k.jsonl --resume", "--output other.jsonl"])
def test_spending_and_learning_survive_a_kill(then):
    killed_at("even80", "even in.jsonl --output k.jsonl --state s.json --max-spend 120")
    assert sum(json.loads(Path("s.json").read_text())["learned"]["patterns"].values()) > 30
    assert report(f"even in.jsonl {then} --state s.json --max-spend 120")["spent"] == 120
    assert report("even more.jsonl --output m.jsonl --state s.json --max-spend 120")["spent"] == 120
    assert len(calls()) == 121  # with the call that was killed


def test_learning_survives_without_a_state_file():
    dear = askless.check(lambda record: 1 / (record["n"] - 199), name="dear", cost=2)
    rejects = askless.check(lambda record: record["n"] == 199, name="rejects", cost=3)
    with pytest.raises(askless.InputError, match="ZeroDivisionError"):
        askless.run(dear & rejects, "in.jsonl", output="k.jsonl")
    result = askless.run(dear & rejects, "in.jsonl", output="k.jsonl", failures="f", resume=True)
    assert (result.report.items, result.report.order) == (1, ["rejects", "dear"])
    assert result.report.spent_before_resuming > 600


def test_two_runs_on_one_state_are_merged_unless_one_has_a_cap():
    with paused_run("--output k.jsonl --state s.json"):
        capped = run("even more.jsonl --output m.jsonl --state s.json --max-spend 500")
        assert "Another run holds s.json" in capped.stderr
        assert run("even more.jsonl --output m.jsonl --state s.json").returncode == 0
    Path("none.jsonl").touch()
    merged = report("even none.jsonl --output n.jsonl --state s.json")
    assert (merged["items"], merged["spent"], hidden()) == (230, 230, [])


def test_a_second_run_on_a_capped_state_or_on_any_output_is_refused():
    with paused_run("--output k.jsonl --rejected r.jsonl --state s.json --max-spend 500"):
        for flags in ("--state s.json", "--rejected r.jsonl", "--rejected k.jsonl"):
            assert "Another run holds" in run(f"even more.jsonl --output m.jsonl {flags}").stderr
    assert len(Path("r.jsonl").read_text().splitlines()) == 100
    assert len(calls()) == 200


def test_a_full_disk_while_closing_replaces_no_output_and_names_the_file():
    Path("in.jsonl").write_text(json.dumps({"n": 0, "text": "x" * 2_000_000}) + '\n{"n": 1}\n')
    Path("r.jsonl").write_text("precious")
    full = in_subprocess(
        "run rules.py:even in.jsonl --output k.jsonl --rejected r.jsonl",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert full.stderr.endswith("askless: k.jsonl: File too large.\n")
    assert (Path("r.jsonl").read_text(), Path("k.jsonl").exists()) == ("precious", False)
