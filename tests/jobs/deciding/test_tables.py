"""`askless run --whole`."""

import json
import random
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


@pytest.mark.parametrize("options", ["", "--concurrency 4"])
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
    assert len(calls()) <= 1.1 * uninterrupted
    check_result(good)


def test_part_of_a_tables_answers_is_never_taken_up_again(good):
    run(WHOLE)
    late = max(calls(), key=lambda call: int(call.removeprefix("judge")))
    Path("calls").write_text("")
    Path(f"fail-{late}").touch()
    assert "0 decided so far" in run(WHOLE).stderr
    Path(f"fail-{late}").unlink()
    run(f"{WHOLE} --resume")
    assert repeated_calls() <= 1
    check_result(good)


def test_workers_and_pipes_are_refused_at_once():
    assert "cannot have --workers" in run(f"{WHOLE} --workers 2").stderr
    piped = askless(f"run rules.py:{WHOLE.replace('in.jsonl', '-')}")
    assert "reads its input twice" in piped.stderr
    assert calls() == []
