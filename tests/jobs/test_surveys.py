"""`askless run` with a labeller, `--estimate`, `--count` and `--find`, and `askless predict`."""

import csv
import json
from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.jobs.paid import calls, numbers, repeated_calls, run

COUNT = 900
LIMITS = "--features text --max-error 0.1 --seed 0"
LABELLER = """
@askless.resource(cost=1)
def mood(record):
    note("judge", record)
    return {"good": "=glad", "bad": "sad", "odd": None}[record["text"].split()[0]]

moods = askless.Labeller(mood)
"""


@pytest.fixture(autouse=True)
def texts(paid_rules):
    kinds = ["odd" if n == 5 else "bad" if n % 3 else "good" for n in range(COUNT)]
    lines = [json.dumps({"n": n, "text": f"{kind} film"}) + "\n" for n, kind in enumerate(kinds)]
    Path("in.jsonl").write_text("".join(lines))
    Path("rules.py").write_text(Path("rules.py").read_text() + LABELLER)
    return lines


def test_a_labeller_writes_every_record_with_its_label_as_text():
    assert "899 labelled" in run("moods in.jsonl --output out.csv").stderr
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["label"] for row in rows[3:7]] == ["'=glad", "sad", "", "'=glad"]
    assert len(rows) == len(calls()) == COUNT


def test_labelled_shards_resume_after_a_cap_and_give_a_model(texts):
    for day in (0, 1):
        Path(f"day{day}.jsonl").write_text("".join(texts[day::2]))
    command = f"moods day*.jsonl --output out/ {LIMITS} --resume --save-model mood.model"
    assert run(f"{command} --max-spend 20").returncode == 3
    assert run(command).returncode == 0
    written = [*map(json.loads, Path("out/day0.jsonl").read_text().splitlines())]
    assert all((each["label"] == "sad") == ("bad" in each["text"]) for each in written)
    assert repeated_calls() == 0
    assert len(calls()) < COUNT / 3
    predicted = askless("predict mood.model day0.jsonl").stdout.splitlines()
    assert [json.loads(line)["label"] for line in predicted] == [e["label"] for e in written]


def test_a_run_with_other_limits_and_no_cache_reuses_the_pilot():
    forecast = json.loads(run(f"judge in.jsonl {LIMITS} --estimate --json").stdout)
    assert forecast["pilot_calls"] == len(calls()) <= COUNT / 10
    assert run("judge in.jsonl --output kept.jsonl").returncode == 0
    assert len(calls()) == COUNT


def test_count_prints_an_interval_and_writes_nothing():
    count = json.loads(run("judge in.jsonl --count --within 0.05 --seed 0 --json").stdout)
    assert count["low"] <= COUNT / 3 <= count["high"]
    assert len(calls()) < COUNT / 2
    assert "sad" in run("moods in.jsonl --count --within 0.1").stdout


def test_find_writes_only_what_it_found_and_a_capped_search_replaces_nothing():
    assert run("judge in.jsonl --features text --find 40 --output kept.jsonl").returncode == 0
    found = numbers("kept.jsonl")
    assert len(found) == 40 > len(calls()) / 2
    assert all(number % 3 == 0 for number in found)
    assert run("judge in.jsonl --find 200 --output kept.jsonl --max-spend 5").returncode == 3
    assert numbers("kept.jsonl") == found


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("judge in.jsonl --count --find 3", "only one of"),
        ("moods in.jsonl --find 3", "takes a rule"),
        ("moods in.jsonl --min-precision 0.9", "no min_precision"),
        ("moods in.jsonl --rejected no.jsonl", "rejects no record"),
        ("judge in.jsonl --save-model m", "needs --whole"),
    ],
)
def test_flags_that_do_not_go_together_are_refused_before_any_call(command, message):
    assert message in run(command).stderr
    assert calls() == []
