"""Jobs over many shards: what is found, where it goes, and what `--resume` does again."""

import gzip
import json
from pathlib import Path

import fsspec
import polars as pl
import pytest

import askless
from tests.jobs.paid import calls, hidden, numbers, repeated_calls, run, write_lines

NAMES = ["a.jsonl", "b.jsonl", "deep/c.jsonl", "empty.jsonl"]
FOLDER = "even in --format jsonl --output kept/"
EVEN = askless.check(lambda record: int(record["n"]) % 2 == 0, name="even", cost=1)


@pytest.fixture(autouse=True)
def shards(paid_rules):
    for name, size, start in zip(NAMES, [10, 10, 10, 0], [0, 10, 20, 30], strict=True):
        write_lines(f"in/{name}", range(start, start + size))
    Path("in/_SUCCESS").touch()


def kept(folder="kept"):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): numbers(path) for path in files}


def expected():
    inputs = {name: each for name, each in kept("in").items() if name != "_SUCCESS"}
    return {name: [n for n in each if n % 2 == 0] for name, each in inputs.items()}


@pytest.mark.parametrize(
    "inputs",
    ["in --format jsonl", "in/**/*.jsonl", "in/*.jsonl in/deep/c.jsonl in/a.jsonl ./in/b.jsonl"],
)
def test_each_shard_is_read_once_and_gets_a_file_under_its_relative_name(inputs):
    result = run(f"even {inputs} --output kept/ --rejected out/rejected/")
    assert result.stderr.endswith("30 records: 15 kept, 15 rejected\n")
    assert kept() == expected()
    assert kept("out/rejected")["deep/c.jsonl"] == [21, 23, 25, 27, 29]
    assert hidden() == [".kept.journal"]


def test_mixed_formats_keep_their_own_or_are_joined_in_order():
    Path("x.csv").write_text("n;note\n100;ok\n101;no\n")
    Path("y.jsonl.gz").write_bytes(gzip.compress(b'{"n": 102}\n'))
    pl.DataFrame({"n": [103, 104]}).write_parquet("z.parquet")
    run("even z.parquet x.csv y.jsonl.gz --output kept/ --rejected rejected.jsonl")
    assert Path("kept/x.csv").read_text() == "n;note\n100;ok\n"
    assert gzip.decompress(Path("kept/y.jsonl.gz").read_bytes()) == b'{"n": 102}\n'
    assert pl.read_parquet("kept/z.parquet")["n"].to_list() == [104]
    assert numbers("rejected.jsonl") == [103, 101]


def test_a_folder_says_which_files_it_leaves_out():
    Path("in/README.md").write_text("hello")
    with pytest.warns(UserWarning, match="left out 1 of its 5 files, such as in/README.md"):
        askless.run(EVEN, "in", format="jsonl", output="kept/")
    assert len(kept()) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in/*.csv --output kept/", "no file matches"),
        ("in/a.jsonl in/z.jsonl --output kept/", "in/z.jsonl: there is no such file"),
        ("in/a.jsonl in/_SUCCESS --output kept/", "names no format"),
        ("in/*.jsonl --output in/", "are both in/a.jsonl"),
        ("in --format jsonl --output in/kept/", "inside the input"),
        ("in --output kept/", "add --format jsonl"),
        ("in --format csv --output kept/", "has no csv files"),
        ("in/a.jsonl - --output kept/", "one of several inputs"),
        ("in/a.jsonl --output rules.py/", "FILE.py and --output are both"),
        ("in/a.jsonl --output memory://kept.jsonl", "only inputs can be URLs"),
    ],
)
def test_refusals_come_before_any_call(arguments, message):
    Path("in/_SUCCESS").rename("in/_SUCCESS" if "_SUCCESS" in arguments else "marker")
    assert message in run(f"even {arguments}").stderr
    assert calls() == []


@pytest.mark.parametrize("output", ["kept/", "kept.jsonl"])
def test_resume_is_harmless_picks_up_new_shards_and_notices_changed_ones(output):
    command = f"even in --format jsonl --output {output} --resume"
    run(command)
    again = run(command)
    assert (again.returncode, len(calls())) == (0, 30)
    assert again.stderr.endswith("30 records: 15 kept, 15 rejected\n")
    assert ("Skipping 4 of 4 shards" in again.stderr) == (output == "kept/")

    write_lines("in/aa.jsonl", [50, 51])
    write_lines("in/b.jsonl", [40, *range(10, 18)])
    assert "in/b.jsonl, line 1 has changed" in run(command).stderr
    assert calls()[30:] == ["even50", "even51", "even40"]
    joined = [n for each in expected().values() for n in each]
    assert kept() == expected() if output == "kept/" else numbers(output) == joined
    run(command)
    assert len(calls()) == 33


def test_a_removed_output_is_written_again_for_free():
    run(FOLDER)
    Path("kept/b.jsonl").unlink()
    run(f"{FOLDER} --resume")
    assert (kept(), len(calls())) == (expected(), 30)


def test_a_failure_keeps_the_finished_shards_and_names_its_own():
    Path("fail-even15").touch()
    assert "in/b.jsonl, line 6: PermissionError" in run(FOLDER).stderr
    assert list(kept()) == ["a.jsonl"]
    run(f"{FOLDER} --resume --failures failed.jsonl")
    assert json.loads(Path("failed.jsonl").read_text())["askless_position"] == "in/b.jsonl, line 6"
    assert repeated_calls() == 1


def test_one_cap_and_one_batch_span_all_the_shards():
    assert "8 undecided" in run(f"{FOLDER} --max-spend 22").stderr
    run(f"{FOLDER} --max-spend 30 --resume")
    assert (kept(), len(calls())) == (expected(), 30)
    sizes = []
    batched = askless.check(lambda rows: sizes.append(len(rows)) or [1] * len(rows), batch=32)
    askless.run(batched, "in/**/*.jsonl", output="all/")
    assert sum(sizes) == 30 and min(sizes) > 10


def test_workers_take_whole_shards_and_a_dead_ones_work_is_not_bought_again():
    write_lines("in/a.jsonl", range(30, 40))
    write_lines("in/empty.jsonl", range(40, 50))
    Path("kill-even15").touch()
    result = run(f"{FOLDER} --workers 2 --json")
    assert json.loads(result.stdout)["records"]["kept"] == 20
    assert (kept(), repeated_calls(), hidden()) == (expected(), 1, [".kept.journal"])


def test_from_python_a_rule_learns_from_its_job_and_workers_get_its_functions():
    rule = askless.Rule(EVEN)
    result = askless.run(rule, [Path("in/b.jsonl"), "in/a.jsonl"], output="k.jsonl", workers=2)
    assert numbers("k.jsonl") == [*range(10, 20, 2), *range(0, 10, 2)]
    assert result.counts.kept == 10
    assert result.report.spent == rule.report().spent == 20
    with pytest.raises(askless.SpendingCapError, match="left 5 records undecided"):
        askless.run(rule, "in/a.jsonl", output="capped.jsonl", max_spend=25)
    assert rule.report().spent == 25


@pytest.mark.parametrize("inputs", ["memory://corpus/**/*", "memory://corpus"])
def test_urls(inputs):
    memory = fsspec.filesystem("memory")
    memory.pipe("/corpus/a.jsonl", b'{"n": 2}\n{"n": 3}\n')
    memory.pipe("/corpus/deep/b.jsonl.gz", gzip.compress(b'{"n": 4}\n'))
    try:
        for spent in (3, 0):
            result = askless.run(EVEN, inputs, format="jsonl", output="kept/", resume=True)
            assert (result.counts.kept, result.report.spent) == (2, spent)
    finally:
        memory.rm("/corpus", recursive=True)
    assert numbers("kept/a.jsonl") == [2]
    assert gzip.decompress(Path("kept/deep/b.jsonl.gz").read_bytes()) == b'{"n": 4}\n'


def test_a_parquet_file_at_a_url():
    pl.DataFrame({"n": [1, 2]}).write_parquet("z.parquet")
    askless.run(EVEN, Path("z.parquet").absolute().as_uri(), output="kept.jsonl")
    assert numbers("kept.jsonl") == [2]
