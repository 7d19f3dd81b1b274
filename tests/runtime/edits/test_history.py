"""An edited check never gets the old one's answers, from a cache or from a job to resume."""

import re
from pathlib import Path

import pytest

import askless
from askless import InputError, Rule
from tests.jobs.paid import calls, numbers, run, write_lines

RULES = """\
import askless

FACTOR, THRESHOLD = 1, 50

@askless.resource(cost=1)
def score(record):
    with open("calls", "a") as calls:
        calls.write(f"{record['n']}\\n")
    return record["n"] * FACTOR

@askless.check(needs=[score])
def high(record, score):
    return score >= THRESHOLD
"""
SHARDS = "high in/*.jsonl --output kept.jsonl --resume"
CACHED = "high in/*.jsonl --output kept.jsonl --cache paid.db"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    write_lines("in/a.jsonl", range(50))
    write_lines("in/b.jsonl", range(50, 100))


def edit(old, new):
    Path("rules.py").write_text(Path("rules.py").read_text().replace(old, new))


@pytest.mark.parametrize("command", [SHARDS, CACHED])
def test_a_paid_edit_stops_every_run_until_the_user_chooses(command):
    run(command)
    edit("= 1, 50", "= 2, 50")
    for _ in range(2):
        stopped = run(command)
        assert (stopped.returncode, len(calls())) == (1, 100)
        assert re.search(r'"score" was edited \(FACTOR\).*new version=', stopped.stderr)

    keep, _ = re.findall(r'harmless_edit="\w+"', stopped.stderr)
    edit("cost=1", f"cost=1, {keep}")
    assert (run(command).returncode, len(calls()), numbers("kept.jsonl")[0]) == (0, 100, 50)
    edit("= 2, 50", "= 5, 50")
    assert run(command).returncode == 1

    edit("cost=1", "cost=1, version=2")
    run(command.replace("--resume", ""))
    assert (len(calls()), numbers("kept.jsonl")[0]) == (200, 10)


@pytest.mark.parametrize("output", ["kept.jsonl", "kept/", "kept/ --workers 2"])
def test_an_unpriced_edit_is_decided_again_for_free(output):
    command = SHARDS.replace("kept.jsonl", output)
    kept = "kept.jsonl" if output == "kept.jsonl" else "kept/b.jsonl"
    run(command)
    for old, new in [(50, 90), (90, 90), (90, 70)]:
        edit(f"1, {old}", f"1, {new}")
        assert run(command).returncode == 0
        assert (numbers(kept), len(calls())) == (list(range(new, 100)), 100)


def test_a_new_guard_is_an_edit():
    run(SHARDS)
    edit("needs=[score]", 'needs=[score], when=askless.check(lambda r: r["n"] % 2, name="odd")')
    run(SHARDS)
    assert (numbers("kept.jsonl"), len(calls())) == (list(range(51, 100, 2)), 100)


def module(text):
    exec(f"import askless\n{text}", scope := {})
    return scope


JUDGE = (
    "@askless.check({})\ndef judge(n): return n > LEAST\nrule = askless.Rule(judge, cache='c')\n"
)


def test_a_constant_may_come_after_the_rule_or_change_under_it():
    scope = module(JUDGE.format("cost=1") + "LEAST = 1")
    assert scope["rule"](2)
    with pytest.raises(InputError, match="LEAST"):
        module(JUDGE.format("cost=1") + "LEAST = 3")["rule"](2)
    scope["LEAST"] = 3
    with pytest.raises(InputError, match="LEAST"):
        scope["rule"].filter([2])
    with pytest.raises(InputError, match="LEAST"):
        scope["rule"](2)


def test_a_constant_that_is_set_late_or_that_is_said_not_to_count():
    for _ in range(2):
        assert module("LEAST = None\n" + JUDGE.format("cost=1") + "LEAST = 1")["rule"](2)
    assert module(JUDGE.format("cost=1, harmless_edit='LEAST'") + "LEAST = 3")["rule"](2)


def test_an_unpriced_check_that_is_cached_is_asked_again():
    assert module("LEAST = 1\n" + JUDGE.format("cache=True"))["rule"](2)
    assert not module("LEAST = 3\n" + JUDGE.format("cache=True"))["rule"](2)


def test_an_edit_to_a_free_resource_stops_the_paid_check_that_needs_it():
    def rule(prompt):
        text = askless.resource(lambda item: prompt + item, name="text")
        return Rule(askless.check(lambda item, text: "a" in text, cost=1, needs=[text]), cache="c")

    rule("b").filter([])  # Nothing is bought yet, so the next is no edit.
    assert rule("a")("x")
    with pytest.raises(InputError, match='resource "text" was edited'):
        rule("b")("x")
