"""`askless run` with `--workers` and `--concurrency`, and under a budget or a cap."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.cli.command import askless, start

RULES = """\
import asyncio, os, re, threading, time
from pathlib import Path
import askless

unpicklable = threading.Lock()

@askless.check(cost=1)
def odd(record):
    with unpicklable:
        return re.search("[13579]$", str(record.pop("n")))

@askless.check(cost=1)
def dies_once(record):
    if record["n"] == 150 and not Path("died").exists():
        Path("died").touch()
        os._exit(1)
    return True

@askless.check(cost=1)
def crashes(record):
    os._exit(1)

@askless.check(cost=1)
def stuck(record):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(300)

@askless.check(cost=1)
async def paired(record, barrier=asyncio.Barrier(2)):
    await asyncio.wait_for(barrier.wait(), 60)
    return record["n"] % 2

@askless.check(cost=1)
async def awaited(record):
    await asyncio.sleep(record["n"] % 3 / 1000)
    return record["n"] % 2

@askless.check(cost=1, batch=8)
def batched(records):
    return [record["n"] % 2 for record in records]

@askless.check(cost=1)
async def hung(record):
    os.write(1, b"waiting\\n" * (record["n"] == 0))
    await asyncio.sleep(300)

mixed = awaited & batched
capped = askless.Rule(odd, max_spend=100)
rare = askless.check(lambda record: record["n"] % 97 == 0, name="rare", cost=50)
cheap = askless.check(lambda record: record["n"] % 2, name="cheap", cost=1)
either = cheap | rare
"""


def lines(numbers):
    return "".join(f'{{"n": {n}}}\n' for n in numbers)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("in.jsonl").write_text(lines(range(300)))


def run(arguments):
    return askless(f"run {arguments}")


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def written():
    return {path.name for path in Path().iterdir()} - {"rules.py", "in.jsonl"}


def test_workers_give_the_same_outputs_state_and_report():
    Path("in.jsonl").write_text(lines(range(150)) + "{}\n" + lines(range(150, 300)))
    results = []
    for n in (1, 2):
        files = f"--output k{n} --rejected r{n} --failures f{n} --state s{n}"
        report = run(f"rules.py:odd in.jsonl {files} --values --json --workers {n}").stdout
        results.append([json.loads(report), *(read(f"{name}{n}") for name in "krf")])
    assert results[0] == results[1]
    again = run("rules.py:odd in.jsonl --output k --failures f --state s2 --json --workers 2")
    assert json.loads(again.stdout)["items"] == 602


def test_a_failure_in_a_worker_stops_the_run_at_its_record():
    Path("in.jsonl").write_text(lines(range(40)) + '{"nn": 1}\n' + lines(range(40)))
    result = run("rules.py:odd in.jsonl --workers 2")
    assert (result.returncode, result.stdout) == (1, lines(range(1, 40, 2)))
    bill, message = result.stderr.splitlines()
    assert bill.startswith("Spent ")
    assert message.startswith("askless: in.jsonl, line 41: KeyError: 'n' (rules.py, line 10)")
    assert 'Did you mean "nn"?' in message


def test_a_dead_workers_records_are_decided_by_another():
    result = run("rules.py:dies_once in.jsonl --workers 2 --json")
    assert (result.returncode, result.stdout, written()) == (0, lines(range(300)), {"died"})
    assert json.loads(result.stderr)["items"] == 300


def test_a_record_that_kills_every_worker_is_named():
    Path("in.jsonl").write_text(lines([7]))
    result = run("rules.py:crashes in.jsonl --workers 2 --output k")
    assert (result.returncode, written()) == (1, set())
    assert result.stderr.startswith("askless: in.jsonl, line 1: 3 workers in turn died")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(number):
    arguments = "run rules.py:stuck in.jsonl --workers=2 --output=k --state=s"
    with start(arguments, start_new_session=True) as process:
        assert len({int(process.stderr.readline()) for _ in range(2)}) == 2
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        # The pipe ends only when the workers, which share it, have ended.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    if number != signal.SIGKILL:
        assert (process.returncode, written()) == (128 + number, {"s", ".k.journal"})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cancels_async_checks(number):
    with start("run rules.py:hung in.jsonl --output=k --state=s") as process:
        assert process.stderr.readline() == "waiting\n"
        process.send_signal(number)
        assert process.communicate(timeout=60)[1].endswith("add --resume.\n")
    assert (process.returncode, written()) == (128 + number, {"s", ".k.journal"})


def test_an_async_failure_stops_the_run_at_its_record():
    Path("in.jsonl").write_text(lines(range(40)) + "{}\n" + lines(range(40)))
    result = run("rules.py:mixed in.jsonl")
    assert (result.returncode, result.stdout) == (1, lines(range(1, 40, 2)))
    _bill, message = result.stderr.splitlines()
    assert message.startswith("askless: in.jsonl, line 41: KeyError: 'n'")


@pytest.mark.parametrize(
    "arguments",
    ["paired", "paired --concurrency 2", "mixed --workers 2", "odd --concurrency 4", "batched"],
)
def test_async_and_batch_checks_keep_the_order(arguments):
    rule, *options = arguments.split()
    result = run(f"rules.py:{rule} in.jsonl {' '.join(options)}")
    assert (result.returncode, result.stdout) == (0, lines(range(1, 300, 2)))


@pytest.mark.parametrize("workers", [1, 2])
def test_records_past_the_cap_are_not_taken_for_rejections(workers):
    result = run(f"rules.py:capped in.jsonl --output k --rejected r --json --workers {workers}")
    report = json.loads(result.stdout)
    undecided = [record for record in read("r") if record["askless_reason"]]
    assert 90 < report["spent"] <= 100
    assert len(undecided) == report["records"]["undecided"] == 300 - report["spent"]
    assert {record["askless_answer"] for record in undecided} == {None}
    assert f"left undecided: {undecided[0]['askless_reason']}" in result.stderr


def test_rejected_shortcuts_are_marked_and_reported():
    Path("in.jsonl").write_text(lines(range(6000)))
    options = "--output k --rejected r --json --workers 2 --max-error 0.1"
    budget = json.loads(run(f"rules.py:either in.jsonl {options}").stdout)["budget"]
    shortcuts = [record["n"] for record in read("r") if not record["askless_exact"]]
    assert 0 < len(shortcuts) <= budget["shortcuts"]
    assert budget["answers"] == 6000
    assert {record["n"] for record in read("r") if record["n"] % 97 == 0} <= set(shortcuts)
