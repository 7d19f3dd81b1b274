"""A rule file whose checks note each call, and kill their process when a test asks them to."""

import json
from pathlib import Path

from tests.cli.command import askless, in_subprocess

RULES = """\
import asyncio, os, signal, time
import askless

def note(name, *records):
    with open("calls", "a") as calls:
        calls.write("".join(f"{name}{record['n']}\\n" for record in records))
    for record in records:
        if os.path.exists(marker := f"kill-{name}{record['n']}"):
            os.remove(marker)
            os.kill(os.getpid(), signal.SIGKILL)
        while os.path.exists(f"wait-{name}{record['n']}"):
            time.sleep(0.01)
        if os.path.exists(f"fail-{name}{record['n']}") or os.path.exists("fail-all"):
            raise PermissionError("no luck")

@askless.check(cost=1)
def even(record):
    note("even", record)
    return int(record["n"]) % 2 == 0

@askless.check(cost=1)
def screen(record):
    note("screen", record)
    return record["n"] % 100 == 0

@askless.check(cost=50, batch=256)
def model(records):
    note("model", *records)
    return [True] * len(records)

@askless.check(cost=1)
async def slow_first(record):
    await asyncio.sleep(0.5 * (record["n"] == 100))
    note("slow", record)
    return True

@askless.check(cost=1)
def judge(record):
    note("judge", record)
    return "good" in record["text"]

screened = askless.Rule(screen & model, strategy="written")
in_turn = askless.Rule(even & screen, strategy="written")
"""


def write_lines(name, numbers):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f'{{"n": {n}}}\n' for n in numbers))


def numbers(name):
    return [int(json.loads(line)["n"]) for line in Path(name).read_text().splitlines()]


def calls():
    return Path("calls").read_text().split()


def repeated_calls():
    return len(calls()) - len(set(calls()))


def run(arguments):
    return askless(f"run rules.py:{arguments}")


def killed_at(call, arguments):
    Path(f"kill-{call}").touch()
    assert in_subprocess(f"run rules.py:{arguments}").returncode == -9


def hidden():
    return sorted(path.name for path in Path().rglob(".*"))
