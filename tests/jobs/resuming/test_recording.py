"""A kill repeats only the calls that were running, however far the rule has read ahead."""

from pathlib import Path

import pytest

import askless
from tests.jobs.paid import calls, killed_at, numbers, repeated_calls, run, write_lines

pytestmark = pytest.mark.usefixtures("paid_rules")


@pytest.mark.parametrize("cache", ["", "--cache paid.db"])
def test_behind_a_batch_that_fills_slowly(cache):
    write_lines("in.jsonl", range(1000))
    killed_at("screen700", command := f"screened in.jsonl --output kept.jsonl {cache} --resume")
    run(command)
    assert (numbers("kept.jsonl"), repeated_calls()) == (list(range(0, 1000, 100)), 1)


def test_behind_a_slow_call():
    write_lines("in.jsonl", range(200))
    killed_at("slow100", command := "slow_first in.jsonl --output k.jsonl --concurrency 8 --resume")
    assert len(calls()) > 120
    run(command)
    assert (numbers("k.jsonl"), repeated_calls()) == (list(range(200)), 1)


def test_between_two_checks_of_one_record():
    write_lines("in.jsonl", range(20))
    killed_at("screen10", command := "in_turn in.jsonl --output kept.jsonl --resume")
    run(command)
    assert (calls().count("even10"), repeated_calls()) == (1, 1)


def test_in_a_worker_whose_chunk_was_never_delivered():
    write_lines("in.jsonl", range(200))
    Path("fail-even3").touch()
    run("even in.jsonl --output kept.jsonl --workers 2")
    Path("fail-even3").unlink()
    run("even in.jsonl --output kept.jsonl --resume")
    assert numbers("kept.jsonl") == list(range(0, 200, 2))
    assert repeated_calls() <= 3  # the failed call, and one that each worker was making


@pytest.mark.parametrize("options", [{}, {"concurrency": 2}])
def test_quick_checks_in_compiled_code_are_journalled_with_their_reasons(options):
    write_lines("in.jsonl", range(10_000))
    seen = []

    def thirds(record):
        seen.append(record["n"])
        assert record["n"] != 9003 or Path("mended").exists()
        return record["n"] % 3 == 0

    rule = askless.check(thirds) & askless.check(lambda record: record["n"] % 2, name="odd")
    rule = askless.Rule(rule, strategy="written")
    files = {"output": "kept.jsonl", "rejected": "rejected.jsonl", "resume": True}
    with pytest.raises(askless.InputError, match="line 9004: AssertionError"):
        askless.run(rule, "in.jsonl", **files)
    Path("mended").touch()
    askless.run(rule, "in.jsonl", **files, **options)
    assert sorted(seen) == sorted([*range(10_000), 9003])
    assert numbers("kept.jsonl") == list(range(3, 10_000, 6))
    rejected = Path("rejected.jsonl").read_text()
    assert (rejected.count('{"thirds":false}'), rejected.count('{"odd":false}')) == (6666, 1667)
