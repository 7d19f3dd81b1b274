"""`askless run --resume`, after real kills and real failures to write."""

import gzip
import json
import resource
import shutil
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.cli.command import askless, in_subprocess, start

COUNT = 120
RULES = """\
import os, signal, time
import askless

@askless.check(cost=1)
def even(record):
    number = record.pop("n")
    with open("calls", "a") as calls:
        print(number, file=calls)
    if os.path.exists(f"kill-{number}"):
        os.remove(f"kill-{number}")
        os.kill(os.getpid(), signal.SIGKILL)
    while os.path.exists(f"wait-{number}"):
        time.sleep(0.01)
    if os.path.exists(f"fail-{number}"):
        raise ValueError("no luck")
    return number % 2 == 0

odd = ~even
"""
RUN = "rules.py:even in.jsonl --output kept.jsonl"
SAMPLE = Path(__file__).with_name("journal-version-1.jsonl")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("in.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in range(COUNT)))
    Path("calls").touch()


def run(arguments):
    return askless(f"run {arguments}")


def killed_at(number, arguments):
    Path(f"kill-{number}").touch()
    assert in_subprocess(f"run {arguments}").returncode == -9


def calls():
    return list(map(int, Path("calls").read_text().split()))


def numbers(name):
    if name.endswith(".parquet"):
        return pq.read_table(name)["n"].to_pylist()
    with (gzip.open if name.endswith(".gz") else open)(name) as lines:
        return [json.loads(line)["n"] for line in lines]


def hidden():
    return [path.name for path in Path().glob(".*")]


def wait_for_call(number):
    deadline = time.monotonic() + 60
    while number not in calls():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_two_kills_lose_and_double_nothing_and_repeat_only_the_calls_in_flight():
    arguments = "rules.py:even in.jsonl --output k.jsonl.gz --rejected r.parquet --values --resume"
    killed_at(30, arguments.removesuffix(" --resume"))
    killed_at(75, arguments)
    assert not Path("k.jsonl.gz").exists()
    assert "120 records: 60 kept, 60 rejected" in run(arguments).stderr
    assert numbers("k.jsonl.gz") == list(range(0, COUNT, 2))
    assert numbers("r.parquet") == list(range(1, COUNT, 2))
    assert set(pq.read_table("r.parquet")["askless_values"].to_pylist()) == {'{"even":false}'}
    assert calls() == sorted([*range(COUNT), 30, 75])
    assert hidden() == []
    assert "is finished" in run(arguments).stderr
    assert len(calls()) == COUNT + 2


def test_a_run_with_workers_is_locked_while_it_lives_and_resumes_after_a_kill():
    Path("wait-100").touch()
    with start(f"run {RUN} --workers 2") as process:
        try:
            wait_for_call(100)
            assert "Another run holds" in run(f"{RUN} --resume").stderr
        finally:
            process.kill()
    Path("wait-100").unlink()
    assert run(f"{RUN} --resume").returncode == 0
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))
    assert calls().count(0) == 1


def test_a_full_disk_stops_the_run_and_loses_nothing():
    full = in_subprocess(
        f"run {RUN}", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
    )
    assert (full.returncode, Path("kept.jsonl").exists()) == (1, False)
    assert "add --resume" in full.stderr
    assert ".kept.jsonl.journal cannot be used" in full.stderr
    assert 10 < len(calls()) < COUNT
    assert run(f"{RUN} --resume").returncode == 0
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))
    assert len(calls()) <= COUNT + 1


@pytest.mark.parametrize("state", ["", "--state state.json"])
@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_the_cap_holds_for_the_whole_run_whether_or_not_the_state_was_saved(fault, state):
    arguments = f"{RUN} --max-spend 50 {state} --json --resume"
    if fault == "kill":
        killed_at(20, arguments)
    else:
        Path("fail-20").touch()
        assert run(arguments).returncode
        Path("fail-20").unlink()
    undecided = json.loads(run(arguments).stdout)["records"]["undecided"]
    assert undecided == COUNT - 50 + (fault == "fail")  # The failed call is known to be spent.


def test_a_higher_cap_decides_what_the_old_one_could_not():
    Path("in.jsonl").write_text(Path("in.jsonl").read_text() + "torn\n")
    assert run(f"{RUN} --max-spend 10").returncode == 1
    assert run(f"{RUN} --max-spend 1000 --failures failed.jsonl --resume").returncode == 0
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))
    assert calls() == list(range(COUNT))


def test_failures_that_were_set_aside_cannot_turn_into_rejections():
    Path("fail-2").touch()
    killed_at(5, f"{RUN} --failures failed.jsonl")
    assert "had --on-error unknown, not raise" in run(f"{RUN} --resume").stderr


def test_each_restart_takes_a_smaller_share_of_the_risk():
    killed_at(10, arguments := f"{RUN} --max-error 0.1 --json --resume")
    killed_at(20, arguments)
    confidence = json.loads(run(arguments).stdout)["budget"]["confidence"]
    assert confidence == pytest.approx(1 - 0.05 / 60)


def test_another_input_rule_or_version_is_refused_and_the_journal_survives():
    shutil.copy(SAMPLE, ".kept.jsonl.journal")
    Path("other.jsonl").write_text('{"n": 0}\n{"n": 5}\n')
    other_input = run("rules.py:even other.jsonl --output kept.jsonl --resume")
    assert "other.jsonl, line 2: this is not the record" in other_input.stderr
    assert "had the rule even, not not even" in run(f"{RUN} --resume".replace("even", "odd")).stderr
    assert run(f"{RUN} --resume").returncode == 0
    assert calls() == list(range(3, COUNT))

    newer = SAMPLE.read_text().replace('"version":1', '"version":3')
    Path(".kept.jsonl.journal").write_text(newer)
    assert "from a newer askless" in run(f"{RUN} --resume").stderr
    assert Path(".kept.jsonl.journal").read_text() == newer


def test_forgetting_the_flag_loses_nothing():
    killed_at(50, RUN)
    killed_at(2, RUN)
    killed_at(3, RUN)
    Path(".kept.jsonl.journal.old").replace(".kept.jsonl.journal")
    assert "Resuming after 50 records" in run(f"{RUN} --resume").stderr


def test_a_pipe_cannot_be_resumed():
    assert "Give --output FILE" in run("rules.py:even in.jsonl --resume").stderr


def test_a_journal_of_version_2_is_read():
    shutil.copy(SAMPLE.with_name("journal-version-2.log"), ".kept.jsonl.journal")
    assert "Resuming after 3 records, with 4 spent" in run(f"{RUN} --resume").stderr
    assert calls() == list(range(3, COUNT))


@pytest.mark.parametrize("offset", [10, 60, 4096, 8 * 4096, 11 * 4096 + 5])
def test_a_damaged_journal_gives_the_right_output_or_is_refused_before_any_call(offset):
    Path("fail-100").touch()
    run(RUN)
    Path("fail-100").unlink()
    with Path(".kept.jsonl.journal").open("rb+") as journal:
        journal.seek(offset)
        journal.write(b"\xff1\n0")
    if (resumed := run(f"{RUN} --resume")).returncode:
        assert "Restore it, or drop --resume" in resumed.stderr
        assert calls() == list(range(101))
        assert run(RUN).returncode == 0
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))


def test_a_damaged_journal_of_version_1_keeps_what_follows():
    Path(".kept.jsonl.journal").write_bytes(SAMPLE.read_bytes().replace(b"2419", b"\0\0\0\0"))
    assert "Resuming after 2 records" in run(f"{RUN} --resume").stderr
    assert calls() == [1, *range(3, COUNT)]
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))


def test_a_report_leaves_out_the_undecided_records_that_a_later_start_decided():
    run(f"{RUN} --max-spend 50 --state state.json")
    report = json.loads(run(f"{RUN} --max-spend 80 --state state.json --resume --json").stdout)
    assert report["undecided"] == report["records"]["undecided"] == COUNT - 80


def test_a_capped_run_is_finished_by_a_higher_cap():
    capped = run(f"{RUN} --max-spend 50")
    assert (capped.returncode, numbers("kept.jsonl")) == (3, list(range(0, 50, 2)))
    assert "raise the cap and add --resume" in capped.stderr
    again = run(f"{RUN} --max-spend 80 --resume --on-cap unknown")
    assert (again.returncode, len(calls())) == (0, 80)
    assert numbers("kept.jsonl") == list(range(0, 80, 2))
    assert "The spending cap of 80 was reached" in again.stderr
    assert run(f"{RUN} --max-spend 500 --resume --strict").returncode == 0
    assert (calls(), hidden()) == (list(range(COUNT)), [])
    assert numbers("kept.jsonl") == list(range(0, COUNT, 2))
