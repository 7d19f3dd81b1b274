"""`askless run` as a user meets it."""

import json
import signal
from pathlib import Path

import pytest

from tests.cli.command import askless, in_subprocess, start

RULES = """\
import os, re, time
import askless

print("loading")

@askless.resource(cost=1)
def text(record):
    return record.pop("text")

@askless.check(cost=1, needs=[text])
def digits(record, text):
    os.write(1, b"chatter\\n")
    return askless.UNKNOWN if text == "?" else re.search(r"\\d+", text)

@askless.check(cost=1)
def stuck(record):
    print("waiting", flush=True)
    time.sleep(60)

@askless.check(cost=1)
def anything(record):
    return True
"""
KEPT = '{ "id": 1.10, "text": "agent 007" }\n'
RECORDS = KEPT + '{"text": "none"}\n{"text": "?"}\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("in.jsonl").write_text(RECORDS)
    Path("bad.jsonl").write_text(KEPT + '{"Text": "1"}\n' + KEPT)


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def written():
    return {path.name for path in Path().iterdir()} - {"rules.py", "in.jsonl", "bad.jsonl"}


def test_a_pipe_carries_only_kept_records():
    result = in_subprocess("run rules.py:digits -", RECORDS)
    assert (result.returncode, result.stdout) == (0, KEPT)
    assert "chatter" in result.stderr
    assert result.stderr.endswith("3 records: 1 kept, 1 rejected, 1 unknown\n")


def test_a_table_in_a_pipe():
    result = in_subprocess("run rules.py:digits - --format csv", "id;text\n007;1\n008;x\n")
    assert result.stdout == "id;text\n007;1\n"


def test_outputs_values_and_a_json_report():
    result = askless("run rules.py:digits in.jsonl --output k --rejected r --values --json")
    values = {"text": "agent 007", "digits": "007"}
    assert read("k") == [{"id": 1.1, "text": "agent 007", "askless_values": values}]
    assert [list(record.values()) for record in read("r")] == [
        ["none", False, {"digits": False}, {"text": "none", "digits": None}],
        ["?", None, {"digits": None}, {"text": "?", "digits": "unknown"}],
    ]
    counts = json.loads(result.stdout)["records"]
    assert counts == {"kept": 1, "rejected": 1, "unknown": 1, "failed": 0, "undecided": 0}


def test_a_failure_stops_the_run_and_saves_the_state():
    result = askless("run rules.py:digits bad.jsonl --output k --state s")
    message = result.stderr.splitlines()[-1]
    assert result.returncode == 1
    assert message.startswith("askless: bad.jsonl, line 2: KeyError: 'text' (rules.py, line 8).")
    assert "digits" in message
    assert 'Did you mean "Text"?' in message
    assert written() == {"s", ".k.journal"}


def test_failures_are_set_aside():
    assert askless("run rules.py:digits bad.jsonl --failures f").stdout == KEPT * 2
    [failure] = read("f")
    assert (failure["Text"], failure["askless_position"]) == ("1", "line 2")
    assert failure["askless_errors"]["digits"] == "KeyError: 'text'"


def test_failures_without_a_file_are_told():
    result = askless("run rules.py:digits bad.jsonl --on-error unknown")
    assert """bad.jsonl, line 2: "digits" failed: KeyError: 'text'""" in result.stderr
    assert result.stderr.endswith("2 kept, 1 failed\n")


def test_a_bad_record_is_not_blamed_on_a_check():
    result = askless("run rules.py:anything - --output k", KEPT + "{")
    assert result.stderr.splitlines()[-1].startswith("askless: standard input, line 2: this is not")
    assert (result.returncode, written()) == (1, {".k.journal"})


def test_a_foreign_state_is_left_alone():
    result = askless("run rules.py:anything in.jsonl --state bad.jsonl")
    assert (result.returncode, result.stdout) == (1, "")
    assert Path("bad.jsonl").read_text().startswith(KEPT)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_only_the_state_and_the_journal(number):
    with start("run rules.py:stuck in.jsonl --output k --state s") as process:
        assert "waiting\n" in process.stderr
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, written()) == (128 + number, {"s", ".k.journal"})


def test_a_closed_pipe_ends_quietly():
    Path("in.jsonl").write_text(KEPT * 20_000)
    with start("run rules.py:anything in.jsonl") as process:
        assert process.stdout.readline() == KEPT
        process.stdout.close()
        assert process.stderr.read() == "loading\n"


def test_the_version():
    assert askless("--version").stdout.startswith("askless 0.")


@pytest.mark.parametrize("options", ["", "--workers 2"])
@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("torn.jsonl", '{"text": "1"}\n{"text": \n{"text": "2"}\n[]\n', '{"text": '),
        ("torn.csv", "text,id\na,b,c\n1,x\n2,y\nd\n", "a,b,c"),
    ],
)
def test_a_record_that_cannot_be_read_stops_the_run_or_is_set_aside(name, content, text, options):
    Path(name).write_text(content)
    stopped = askless(f"run rules.py:digits {name} {options}")
    assert stopped.returncode == 1
    assert f"{name}, line 2:" in stopped.stderr
    askless(f"run rules.py:digits {name} --output kept.jsonl --failures failed.jsonl {options}")
    assert [record["text"] for record in read("kept.jsonl")] == ["1", "2"]
    first, _ = read("failed.jsonl")
    assert (first["askless_position"], first["askless_errors"]["text"]) == ("line 2", text)


def test_a_report_page_shows_the_run():
    assert askless("run rules.py:digits in.jsonl --report out.html").stdout == KEPT
    page = Path("out.html").read_text()
    assert all(part in page for part in ("3 items: 1 true", "Where the cost goes", "<img"))
