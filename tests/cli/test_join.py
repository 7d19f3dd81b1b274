"""`askless join`, with a rule and with a prompt."""

from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.integrations.chat_server import completion
from tests.integrations.judging import running, server  # noqa: F401

RULES = """
import askless

@askless.check(cost=1)
def same(pair):
    return pair["left"]["id"][1:] == pair["right"]["id"][1:]
"""
JOINED = "id,name,id_right,title\na1,Green tea,b1,green tea 50g\na2,Oat milk,b2,Milk (oat)\n"
COMMAND = "join rules.py:same left.csv right.csv --on name=title"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("left.csv").write_text("id,name\na1,Green tea\na2,Oat milk\na3,Black tea\n")
    Path("right.csv").write_text("id;title\nb2;Milk (oat)\nb1;green tea 50g\n")


def test_it_writes_the_pairs_side_by_side_and_pays_once():
    first, again = askless(COMMAND), askless(COMMAND)
    assert first.stdout.replace("\r", "") == again.stdout.replace("\r", "") == JOINED
    assert "Spent 6" in first.stderr
    assert "Spent 6" not in again.stderr


def test_one_file_gives_its_duplicates():
    Path("both.jsonl").write_text('{"id":"a1","name":"tea"}\n{"id":"b1","name":"Tea!"}\n')
    done = askless("join rules.py:same both.jsonl --on name")
    assert done.stdout == '{"id":"a1","name":"tea","id_right":"b1","name_right":"Tea!"}\n'


def test_a_prompt_reads_both_records(server, monkeypatch):  # noqa: F811
    monkeypatch.setenv("OPENAI_API_KEY", "-")
    server.respond = lambda prompt: completion("yes" if prompt[1] == prompt[-1] else "no")
    flags = f"left.csv right.csv --on name=title --model gpt-4o-mini --base-url {server.url}"
    assert 'mean "id"' in askless(f"join {{left.idd}} {flags}").stderr
    done = askless(f"join {{left.id}}{{right.id}} {flags}")
    assert done.stdout.replace("\r", "") == JOINED, done.stderr


def test_a_capped_join_never_replaces_an_output():
    Path("out.csv").write_text("earlier")
    assert askless(f"{COMMAND} --max-spend 1 --output out.csv").returncode == 3
    assert Path("out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--max-error 0.1", "min_recall"), ("--output left.csv", "LEFT"), ("--batch-api", "--model")],
)
def test_a_mistake_is_one_line(flags, message):
    done = askless(f"{COMMAND} {flags}")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
