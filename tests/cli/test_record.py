"""Recording a trace and replaying it, through the command."""

import gzip
import json
import random
from pathlib import Path

import pytest

from tests.cli.command import askless

RULES = """\
import askless

costly = askless.check(lambda record: record["n"] % 2 == 0, name="costly", cost=10)
cheap = askless.check(lambda record: record["n"] % 4 == 0, name="cheap", cost=1)
keep = costly & cheap
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(RULES)
    Path("in.jsonl").write_text("".join(f'{{"n": {n}}}\n' for n in range(100)))


def test_a_recorded_trace_replays_at_the_costs_worked_out_by_hand():
    recorded = json.loads(askless("record rules.py:keep in.jsonl trace --items 4 --json").stdout)
    assert (recorded["items"], recorded["spent"]) == (4, 44)
    assert Path("trace/rule.txt").read_text() == "costly and cheap\n"
    outcomes = gzip.decompress(Path("trace/outcomes.csv.gz").read_bytes())
    assert outcomes == b"costly,cheap\n1,1\n0,0\n1,0\n0,0\n"

    replayed = json.loads(askless("replay trace --items 400 --json").stdout)
    costs = {each["strategy"]: each["mean_cost"] for each in replayed["strategies"]}
    assert replayed["items"] == 400
    assert (costs["written"], costs["cheapest"]) == (10 + 1 / 2, 1 + 10 / 4)
    assert costs["adaptive"] == pytest.approx(3.5, rel=0.02)

    misspelt = askless("replay trace --strategy chepest")
    assert (misspelt.returncode, misspelt.stdout) == (1, "")
    assert 'Did you mean "cheapest"?' in misspelt.stderr


def test_bad_input_leaves_no_trace():
    Path("in.jsonl").write_text('{"n": 1}\n{"n": \n')
    result = askless("record rules.py:keep in.jsonl trace")
    assert result.returncode == 1
    assert "in.jsonl, line 2" in result.stderr
    assert not list(Path().glob("trace/*"))


def test_an_async_rule_is_recorded_and_its_cap_is_not_passed_in_silence():
    Path("rules.py").write_text(
        "import askless\n"
        "async def even(record):\n"
        "    return record['n'] % 2 == 0\n"
        "keep = askless.Rule(askless.check(even, cost=1), max_spend=3)\n"
    )
    refused = askless("record rules.py:keep in.jsonl trace")
    assert refused.returncode == 3
    assert "would pass max_spend=3 at item 4" in " ".join(refused.stderr.split())
    assert gzip.decompress(Path("trace/outcomes.csv.gz").read_bytes()) == b"even\n1\n0\n1\n"
    assert askless("record rules.py:keep in.jsonl trace --items 2").returncode == 0
    assert askless("record rules.py:keep in.jsonl trace").returncode == 3  # That one is complete.
    assert gzip.decompress(Path("trace/outcomes.csv.gz").read_bytes()) == b"even\n1\n0\n"


JUDGED = """\
import askless

judge = askless.check(lambda row: ("cat" in row["text"]) != row["odd"], name="judge", cost=1)
keep = askless.Rule(judge, features=["text", len], max_error=0.1)
"""


@pytest.fixture
def judged():
    Path("rules.py").write_text(JUDGED)
    draw = random.Random(0)
    records = [
        {"text": f"a {draw.choice(['cat', 'dog'])}, number {n}", "odd": draw.random() < 0.02}
        for n in range(1500)
    ]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    return askless("record rules.py:keep in.jsonl trace")


def test_a_rules_own_fields_are_recorded_and_a_replay_learns_from_them(judged):
    assert "not functions or resources" in judged.stderr
    assert "askless replay trace --features text" in judged.stderr
    command = "replay trace --strategy adaptive --max-error 0.1 --seed 0"
    blind = json.loads(askless(f"{command} --json").stdout)["strategies"][0]
    result = json.loads(askless(f"{command} --features text --json").stdout)
    (seeing,) = result["strategies"]
    assert result["features"] == ["text"]
    assert seeing["saving"] > 2 * blind["saving"]
    assert 0 < seeing["misses"] + seeing["false_alarms"] == seeing["mistakes"] <= 150
    kept = seeing["report"]["budget"]["true_answers"]
    assert kept == result["true_items"] - seeing["misses"] + seeing["false_alarms"]

    shown = askless(f"{command} --features text --report page.html").stdout
    assert f"found {result['true_items'] - seeing['misses']:,} (" in shown
    assert f"<dt>False alarms</dt><dd>{seeing['false_alarms']}<" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("record rules.py:keep in.jsonl other --features txet", 'Did you mean "text"?'),
        ("replay trace --features txet", 'Did you mean "text"?'),
        ("replay trace --features judge", "would give the answers away"),
        ("replay trace --features text --items 1501", "would memorise"),
    ],
)
def test_features_that_would_mislead_are_refused(judged, command, message):
    refused = askless(command)
    assert refused.returncode == 1
    assert message in " ".join(refused.stderr.split())


def test_a_trace_without_fields_says_how_to_get_them():
    askless("record rules.py:keep in.jsonl trace")
    assert "askless record --features" in askless("replay trace --features n").stderr
