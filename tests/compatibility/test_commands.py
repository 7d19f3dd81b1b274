"""Command lines that were written for release 0.1.0 still work, and give the same keys."""

import json
from pathlib import Path

import pytest

from tests.cli.command import start
from tests.compatibility import shop
from tests.compatibility.usage import REPORTS, SAMPLES, command, flags, keys

pytestmark = pytest.mark.usefixtures("folder")
FLAGS = json.loads((SAMPLES / "flags.json").read_text())
KEYS = json.loads((SAMPLES / "keys.json").read_text())


@pytest.mark.parametrize("name", FLAGS)
def test_flags_remain_with_their_defaults(name):
    now = flags(name)
    assert FLAGS[name].keys() <= now.keys()
    assert {(flag, default) for flag, default in FLAGS[name].items() if default} <= now.items()


@pytest.mark.parametrize("name", KEYS)
def test_json_reports_keep_their_keys(name):
    report = json.loads(command(f"{REPORTS[name]} --json").stdout)
    assert set(KEYS[name]) - keys(report) == set()


def test_a_pipe_through_workers_gives_the_kept_lines():
    done = command("run shop.py:ship - --workers 2", stdin=Path("orders.jsonl").read_text())
    kept = list(map(json.loads, done.stdout.splitlines()))
    assert kept == list(filter(shop.should_ship, shop.orders(200)))


def test_failures_and_undecided_records_are_set_aside_with_status_0():
    command(
        "run shop.py:even few.jsonl --rejected other.jsonl --failures failed.jsonl --max-spend 4",
        OUTAGE_AT="1",
    )
    failed = json.loads(Path("failed.jsonl").read_text())
    assert failed["askless_position"] == "line 2"
    assert failed["askless_errors"] == {"even": "ConnectionError: the service is down"}
    last = json.loads(Path("other.jsonl").read_text().splitlines()[-1])
    assert last["askless_answer"] is None and "max_spend" in last["askless_reason"]


def test_rule_text_is_planned_from_a_log():
    Path("log.csv").write_text("price,count\n1,0\n1,0\n1,1\n0,0\n")
    Path("costs.csv").write_text("check,cost\nprice,1\ncount,1\n")
    options = "--costs costs.csv --log log.csv --method greedy-prime --epsilon 0.1 --gamma 0.1"
    plan = json.loads(command(f"plan 'price and count' {options} --json").stdout)
    assert (plan["order"], plan["expected_cost"]) == (["count", "price"], 1.25)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("run shop.py:ship missing.jsonl", 1, "missing.jsonl"),
        ("run shop.py:even few.jsonl", 1, "the service is down"),
        ("run shop.py:ship few.jsonl --workers 0", 2, "--workers"),
    ],
)
def test_exit_statuses(arguments, status, message):
    assert message in command(arguments, status=status, OUTAGE_AT="1").stderr


def test_the_version_is_shown():
    assert command("--version").stdout.startswith("askless ")


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_exit_statuses_after_signals(name, status):
    Path("stop.py").write_text(
        "import askless, signal\n"
        f"rule = askless.check(lambda _: signal.raise_signal(signal.{name}), name='stop')"
    )
    with start("run stop.py:rule orders.jsonl") as process:
        assert process.wait(60) == status


def test_a_closed_pipe_gives_status_1():
    with start("run shop.py:ship orders.jsonl") as process:
        process.stdout.close()
        assert process.wait(60) == 1
