"""A later start neither spoils an output nor doubles its records."""

from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.jobs.paid import calls, numbers, run, write_lines

pytestmark = pytest.mark.usefixtures("paid_rules")


def outputs():
    return {path.as_posix(): numbers(path) for path in sorted(Path("kept").rglob("*.jsonl"))}


@pytest.mark.parametrize("options", ["", "--on-cap unknown", "--workers 2", "--state state.json"])
@pytest.mark.parametrize("output", ["kept/in.jsonl", "kept/"])
def test_a_run_that_is_cut_short_never_replaces_a_complete_output(output, options):
    write_lines("in.jsonl", range(20))
    Path("kept").mkdir()
    command = f"even in.jsonl --output {output} --rejected rejected.jsonl {options}"
    run(command)
    before = outputs(), numbers("rejected.jsonl")
    result = run(f"{command} --max-spend 5")
    assert result.returncode == 3
    assert "is left as it was" in result.stderr
    assert (outputs(), numbers("rejected.jsonl")) == before
    assert not list(Path().rglob(".partial*"))


def test_an_unfinished_output_gives_way_only_to_a_fuller_one():
    write_lines("in.jsonl", range(20))
    for options, kept in [("--cache c", 3), ("--cache c", 6), ("", 6), ("--cache c", 9)]:
        assert run(f"even in.jsonl --output kept.jsonl --max-spend 6 {options}").returncode == 3
        assert len(numbers("kept.jsonl")) == kept


def test_a_pipe_is_read_no_further_than_the_cap():
    result = askless("run rules.py:even - --max-spend 2", '{"n": 2}\n' * 50)
    assert (result.returncode, result.stdout) == (3, '{"n": 2}\n' * 2)
    assert "3 records" in result.stderr


@pytest.mark.parametrize("resume", ["--resume", ""])
def test_an_output_follows_its_shard_when_another_folder_changes_the_names(resume):
    write_lines("in/jan/0.jsonl", range(4))
    write_lines("in/jan/jan/0.jsonl", range(4, 8))
    write_lines("in/feb/0.jsonl", range(8, 12))
    run(f"even in/jan/0.jsonl in/jan/jan/0.jsonl --output kept/ {resume}")
    run(f"even in/feb/0.jsonl in/jan/0.jsonl in/jan/jan/0.jsonl --output kept/ {resume}")
    assert outputs() == {
        "kept/feb/0.jsonl": [8, 10],
        "kept/jan/0.jsonl": [0, 2],
        "kept/jan/jan/0.jsonl": [4, 6],
    }
    assert len(calls()) == (12 if resume else 20)


def test_a_resumed_job_does_not_write_one_shards_records_over_anothers():
    write_lines("jan/0.jsonl", range(4))
    write_lines("feb/0.jsonl", range(4, 8))
    run("even jan/0.jsonl --output kept/ --resume")
    assert "Give both as inputs" in run("even feb/0.jsonl --output kept/ --resume").stderr
    assert outputs() == {"kept/0.jsonl": [0, 2]}


def test_a_shard_that_has_moved_is_not_written_twice():
    write_lines("in/a.jsonl", range(4))
    run(command := "even in --format jsonl --output kept/ --resume")
    Path("in/old").mkdir()
    Path("in/a.jsonl").rename("in/old/b.jsonl")
    assert "delete that output" in run(command).stderr
    Path("kept/a.jsonl").unlink()
    run(command)
    assert outputs() == {"kept/old/b.jsonl": [0, 2]}


def test_a_partitions_records_are_bought_once_and_keep_their_field_under_any_name():
    write_lines("in/lang=en/0.jsonl", [0, 1])
    write_lines("in/lang=fr/0.jsonl", [2, 3])
    for pattern in ("lang=en/*", "*/*", "lang=fr/*"):
        run(f"even in/{pattern}.jsonl --output kept/ --resume")
    assert len(calls()) == 4
    assert Path("kept/0.jsonl").read_text() == '{"n": 2,"lang":"fr"}\n'
