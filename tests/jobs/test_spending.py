"""One cap and one bill for a job, however it is stopped, divided or repeated."""

import json
import random
import shutil
from pathlib import Path

import pytest

from tests.cli.command import askless, in_subprocess
from tests.jobs.paid import calls, hidden, killed_at, numbers, repeated_calls, run, write_lines

pytestmark = pytest.mark.usefixtures("paid_rules")


def write_texts(count):
    lines = (
        json.dumps({"n": n, "text": f"{'good' if n % 3 else 'bad'} {n}"}) for n in range(count)
    )
    Path("in.jsonl").write_text("\n".join(lines))


def test_a_whole_table_with_a_cache_keeps_its_cap_over_two_interrupts():
    write_texts(2000)
    with Path("rules.py").open("a") as rules:
        rules.write(
            "\n@askless.check(cost=1)\n"
            "def stopped(record):\n"
            "    note('judge', record)\n"
            "    if len(open('calls').readlines()) in (60, 130):\n"
            "        os.kill(os.getpid(), signal.SIGINT)\n"
            "    return hash(record['n'] / 7) % 3 == 0\n"
        )
    command = "run rules.py:stopped in.jsonl --output kept.jsonl --features text --max-error 0.05"
    command += " --whole --cache paid.db --max-spend 200 --resume"
    assert [in_subprocess(command).returncode for _ in range(3)] == [130, 130, 3]
    assert 198 <= len(calls()) <= 200  # The stand-in's time counts too.
    assert repeated_calls() <= 2


def test_workers_finish_under_any_cap_that_covers_the_job():
    write_lines("in.jsonl", range(500))
    command = "even in.jsonl --output kept.jsonl --workers 2 --resume --max-spend"
    assert (run(f"{command} 300").returncode, len(calls())) == (3, 300)
    assert (run(f"{command} 500").returncode, len(calls())) == (0, 500)
    assert numbers("kept.jsonl") == list(range(0, 500, 2))


def test_a_worker_whose_records_turn_costly_gets_the_rest_of_the_cap():
    write_lines("in.jsonl", range(3000))
    with Path("rules.py").open("a") as rules:
        rules.write("\nlate = askless.check(lambda r: r['n'] >= 2700, name='late', cost=0) & even")
    assert run("late in.jsonl --output kept.jsonl --workers 2 --max-spend 300").returncode == 0
    assert len(calls()) == 300


def test_the_same_capped_command_with_a_state_leaves_its_finished_output():
    write_lines("in.jsonl", range(10))
    command = "even in.jsonl --output kept.jsonl --state state.json --max-spend 10"
    assert [run(command).returncode for _ in range(2)] == [0, 3]
    assert (numbers("kept.jsonl"), len(calls())) == ([0, 2, 4, 6, 8], 10)


def test_the_records_of_an_outage_are_asked_again_and_do_not_use_up_the_cap():
    write_lines("in.jsonl", range(60))
    for n in range(10, 60):
        Path(f"fail-even{n}").touch()
    command = "even in.jsonl --output kept.jsonl --failures failed.jsonl --max-spend 60"
    assert "that failed again, add --resume" in run(command).stderr
    for marker in Path().glob("fail-*"):
        marker.unlink()
    assert run(f"{command} --resume").returncode == 0
    assert (numbers("kept.jsonl"), numbers("failed.jsonl")) == (list(range(0, 60, 2)), [])
    assert (repeated_calls(), hidden()) == (50, [])


def test_recording_reads_and_fills_the_cache():
    write_lines("in.jsonl", range(30))
    run("even in.jsonl --cache paid.db")
    for trace in ("first", "second"):
        assert askless(f"record rules.py:in_turn in.jsonl {trace} --cache paid.db").returncode == 0
    assert (len(calls()), repeated_calls()) == (60, 0)
    for file in Path("first").iterdir():
        assert file.read_bytes() == Path("second", file.name).read_bytes()


def test_resuming_a_finished_job_tells_of_its_shortcuts():
    write_texts(3000)
    Path("in").mkdir()
    shutil.move("in.jsonl", "in")
    command = "judge in/*.jsonl --output kept/ --features text --max-error 0.1 --json --resume"
    first, again = (json.loads(run(command).stdout)["budget"] for _ in range(2))
    assert first["shortcuts"] > 500
    for key in ("answers", "shortcuts", "mistakes_bound", "confidence"):
        assert again[key] == first[key]
    assert "exact" not in run(command.replace("--json", "")).stderr


def test_workers_that_wait_for_each_others_results_reach_the_cap():
    write_lines("in.jsonl", random.Random(0).choices(range(150), k=400))
    command = "even in.jsonl --output kept.jsonl --workers 2 --cache paid.db --max-spend 100"
    assert (run(command).returncode, len(calls())) == (3, 100)


def test_a_workers_death_costs_the_cap_only_its_call():
    write_lines("in.jsonl", range(200))
    Path("kill-even50").touch()
    assert run("even in.jsonl --output kept.jsonl --workers 2 --max-spend 201").returncode == 0


def test_a_failure_that_changed_no_answer_is_never_given_back():
    write_lines("in.jsonl", range(0, 400, 2))
    with Path("rules.py").open("a") as rules:
        rules.write("\neither = askless.Rule(judge | even, strategy='written')")
    for _ in range(3):
        run("either in.jsonl --output kept.jsonl --failures failed.jsonl --max-spend 100 --resume")
    assert len(calls()) == 100


@pytest.mark.parametrize("rule", ["even", "screen"])
def test_a_state_counts_a_killed_runs_spending_without_its_journal_or_its_check(rule):
    write_lines("in.jsonl", range(300))
    Path("out").mkdir()
    options = "in.jsonl --output out/kept.jsonl --state state.json --max-spend 150"
    killed_at("even120", f"even {options}")
    shutil.rmtree("out")
    Path("out").mkdir()
    run(f"{rule} {options}")
    assert len(calls()) == 151
