"""A signal at any moment ends a job promptly and quietly, and it stops paying."""

import random
import signal
import time
from pathlib import Path

import pytest

from tests.cli.command import start
from tests.jobs.paid import calls, write_lines

RULES = """\
import asyncio, time
import askless

def note(record):
    with open("calls", "a") as calls:
        calls.write(f"{record['n']}\\n")
    return True

@askless.check(cost=1)
async def waiting(record):
    await asyncio.sleep(0)
    return note(record)

@askless.check(cost=1)
def stubborn(record):
    try:
        note(record)
        time.sleep(0.01 if record["n"] else 60)
    except BaseException:
        pass
    return True
"""


@pytest.mark.parametrize(
    ("rule", "runs"),
    [
        ("waiting", 2),
        ("stubborn --concurrency 2", 1),
        ("stubborn", 1),
        pytest.param("waiting", 40, marks=pytest.mark.slow),
    ],
)
def test_a_signal_ends_it_with_its_status_and_no_traceback(rule, runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    write_lines("in.jsonl", range(100_000))
    for run in range(runs):
        number = (signal.SIGTERM, signal.SIGINT)[run % 2]
        Path("calls").write_text("")
        with start(f"run rules.py:{rule} in.jsonl --output kept.jsonl") as process:
            while not calls():
                time.sleep(0.005)
            time.sleep(random.Random(run).uniform(0, 0.1))
            process.send_signal(number)
            said = process.communicate(timeout=30)[1]
        assert process.returncode == 128 + number
        assert all("--resume" in line for line in said.splitlines()), said
        assert not Path("kept.jsonl").exists()
