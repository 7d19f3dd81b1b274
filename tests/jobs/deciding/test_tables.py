"""`askless run --whole`."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.jobs.paid import calls, hidden, killed_at, numbers, repeated_calls, run

COUNT = 1500
WHOLE = "judge in.jsonl --output kept.jsonl --features text --max-error 0.05 --whole --seed 1"


@pytest.fixture(autouse=True)
def good(paid_rules):
    rng = random.Random(0)
    texts = [f"{rng.choice(['good', 'bad'])} film {rng.randrange(50)}" for _ in range(COUNT)]
    lines = (json.dumps({"n": n, "text": text}) for n, text in enumerate(texts))
    Path("in.jsonl").write_text("\n".join(lines))
    return {n for n, text in enumerate(texts) if "good" in text}


def check_result(good):
    kept = numbers("kept.jsonl")
    assert kept == sorted(kept)
    assert len(good ^ set(kept)) <= 0.05 * COUNT
    assert len(calls()) < COUNT / 3
    assert hidden() == []


@pytest.mark.parametrize("options", ["", "--concurrency 4", "--workers 2 --concurrency 3 --values"])
def test_few_records_are_paid_for_and_the_order_is_kept(good, options):
    assert run(f"{WHOLE} {options}").returncode == 0
    check_result(good)


def test_a_kill_costs_one_call(good):
    run(WHOLE)
    uninterrupted, fortieth = len(calls()), calls()[40]
    Path("calls").write_text("")
    killed_at(fortieth, WHOLE)
    assert "Resuming" in run(f"{WHOLE} --resume").stderr
    assert repeated_calls() == 1
    assert len(calls()) == uninterrupted + 1
    check_result(good)


@pytest.mark.parametrize("place", [5, -1])
def test_a_failed_call_stops_the_buying_and_costs_one_more(good, place):
    run(WHOLE)
    uninterrupted, late = len(calls()), calls()[place]
    Path("calls").write_text("")
    Path(f"fail-{late}").touch()
    assert f"line {int(late[5:]) + 1}: PermissionError" in run(WHOLE).stderr
    assert len(calls()) - calls().index(late) <= 32
    Path(f"fail-{late}").unlink()
    run(f"{WHOLE} --resume")
    assert len(calls()) == uninterrupted + 1
    check_result(good)


def test_no_other_record_is_bought_after_a_free_check_has_failed():
    Path("free.py").write_text(
        "import askless\n"
        "free = askless.check(lambda record: 1 / (record['n'] - 700) > 1, name='free')\n"
        "keep = free | askless.check(lambda record: False, name='dear', cost=1)\n"
    )
    done = askless("run free.py:keep in.jsonl --whole --features text --max-error 0.05")
    assert done.returncode == 1
    assert done.stderr.startswith("Spent 1 on 1 call.\naskless: in.jsonl, line 701: ZeroDivision")


def test_a_capped_table_that_is_killed_decides_as_much_as_if_it_were_not():
    capped = f"{WHOLE} --max-spend 160 --on-cap unknown"
    run(capped)
    kept, late = set(numbers("kept.jsonl")), calls()[144]
    for path in Path().glob("*kept*"):
        path.unlink()
    Path("calls").write_text("")
    killed_at(late, capped)
    run(f"{capped} --resume")
    assert len(kept ^ set(numbers("kept.jsonl"))) <= 2  # The cap also counts the time.
    assert len(kept) > 160


def test_kept_records_say_whether_they_were_asked():
    run(f"{WHOLE} --values")
    kept = [*map(json.loads, Path("kept.jsonl").read_text().splitlines())]
    assert all(each["askless_exact"] == (f"judge{each['n']}" in calls()) for each in kept)
    assert all(each["askless_exact"] or 0.5 < each["askless_chance"] <= 1 for each in kept)


def test_a_new_shard_leaves_the_old_outputs_as_they_were():
    lines = Path("in.jsonl").read_text().splitlines(keepends=True)
    command = WHOLE.replace("in.jsonl", "day*.jsonl").replace("kept.jsonl", "kept/ --resume")
    Path("day1.jsonl").write_text("".join(lines[:900]))
    run(command)
    kept, paid = Path("kept/day1.jsonl").read_text(), len(calls())
    Path("day2.jsonl").write_text("".join(lines[900:]))
    assert "At most" in run(command).stderr
    assert Path("kept/day1.jsonl").read_text() == kept
    assert min(int(call[5:]) for call in calls()[paid:]) >= 900
    assert "had --whole" in run(command.replace("--whole", "")).stderr


def test_workers_ask_what_one_process_would_and_a_killed_one_costs_one_call():
    run(f"{WHOLE} --concurrency 2")
    alone, kept = calls(), numbers("kept.jsonl")
    Path("calls").write_text("")
    Path(f"kill-{alone[40]}").touch()
    result = run(f"{WHOLE} --workers 2 --max-spend 1000")
    assert Counter(calls()) == Counter([*alone, alone[40]])
    assert numbers("kept.jsonl") == kept
    assert f"Spent {len(alone)}" in result.stderr


def test_a_failure_in_a_worker_is_placed_and_resuming_costs_one_more_call(good):
    run(f"{WHOLE} --workers 2")
    late = calls()[-1]
    Path("calls").write_text("")
    Path(f"fail-{late}").touch()
    assert f"line {int(late[5:]) + 1}: PermissionError" in run(f"{WHOLE} --workers 2").stderr
    Path(f"fail-{late}").unlink()
    run(f"{WHOLE} --workers 2 --resume")
    assert repeated_calls() == 1
    check_result(good)


def test_a_record_that_kills_every_worker_is_not_blamed_on_another():
    with Path("rules.py").open("a") as file:
        file.write("fatal = askless.check(lambda record: os._exit(1), name='fatal', cost=1)")
    result = run(f"{WHOLE.replace('judge', 'fatal')} --workers 2")
    assert "askless: 3 workers in turn died" in result.stderr


def test_a_labeller_runs_on_workers(good):
    with Path("rules.py").open("a") as file:
        file.write("mood = askless.Labeller(lambda record: str(judge(record)))")
    run(f"{WHOLE.replace('judge', 'mood')} --workers 2")
    labels = [json.loads(line)["label"] for line in Path("kept.jsonl").read_text().splitlines()]
    assert len(good ^ {n for n, each in enumerate(labels) if each == "True"}) <= 0.05 * COUNT
    assert len(calls()) < COUNT / 3


def test_pipes_are_refused_at_once():
    piped = askless(f"run rules.py:{WHOLE.replace('in.jsonl', '-')}")
    assert "reads its input twice" in piped.stderr
    assert calls() == []
