"""`askless next` on a sheet that is filled in over several days."""

import csv
import json
from pathlib import Path

import pytest

from tests.cli.command import askless
from tests.runtime.test_advice import SAVED

RULES = """\
import askless
admit = askless.check(int, name="=visa", cost=1) & askless.check(int, name="funds", cost=5)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rule.json").write_text(json.dumps(SAVED))
    Path("rules.py").write_text(RULES)
    Path("cases.csv").write_text("id;Age;tsh;t4\n007;80;;\n008;30;;\n009;80;NA;\n010;80;7,5;0,5\n")


def advice(text, separator=";"):
    rows = csv.DictReader(text.splitlines(), delimiter=separator)
    return [(row["askless_answer"], row["askless_next"]) for row in rows]


def test_blanks_are_bought_and_old_advice_is_replaced():
    first = askless("next rule.json cases.csv")
    assert advice(first.stdout) == [("", "tsh"), ("false", ""), ("", "t4"), ("true", "")]
    assert first.stderr.splitlines() == [
        f"True stands for {SAVED['true_for']}.",
        "4 cases: 2 decided, 1 waiting for tsh, 1 waiting for t4",
    ]
    Path("later.csv").write_text(first.stdout.replace("007;80;;", "007;80;2;"))
    askless("next rule.json later.csv --output again.csv")
    again = Path("again.csv").read_text()
    assert again.splitlines()[0] == first.stdout.splitlines()[0]
    assert again.splitlines()[1].startswith("007;80;2;;false;;0")


def test_a_python_rule_reads_outcomes_and_its_names_stay_text():
    Path("cases.csv").write_text("id,=visa,Funds\n1,,\n2,Pass,\n3,yes,N/A\n4,,no\n")
    result = askless("next rules.py:admit cases.csv")
    assert advice(result.stdout, ",") == [
        ("", "'=visa"),
        ("", "funds"),
        ("unknown", ""),
        ("false", ""),
    ]
    Path("cases.csv").write_text("=visa,funds\nyes,maybe\n")
    assert "line 2: in column \"funds\", 'maybe'" in askless("next rules.py:admit cases.csv").stderr


def test_a_misspelt_heading_is_pointed_out():
    Path("cases.csv").write_text("age,tsh_,t4\n80,7,1\n")
    result = askless("next rule.json cases.csv")
    assert (result.returncode, result.stdout) == (1, "")
    assert 'no column "tsh", so no case has bought it. Did you mean' in result.stderr


def test_json_lines_and_the_input_is_never_overwritten():
    Path("cases.jsonl").write_text('{"age": 80, "tsh": null, "askless_next": "age"}\n')
    assert json.loads(askless("next rule.json cases.jsonl").stdout)["askless_next"] == "tsh"
    assert "are both" in askless("next rule.json cases.csv --output cases.csv").stderr
