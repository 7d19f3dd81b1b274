"""Logs and cost tables as people keep them, in `plan` and in `replay`."""

import json
from pathlib import Path

import pytest

import askless
from tests.cli.command import askless as command

RULE, COSTS = "id and credit", {"id": 1, "credit": 10}
ROWS = [(1, 1)] * 4 + [(0, 1)] * 4 + [(1, 0)] * 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("costs.csv").write_text("check,cost\nid,1\ncredit,10\n")
    Path("rule.txt").write_text(RULE)


def log(false, true, rows=ROWS):
    lines = (",".join({0: false, 1: true}.get(cell, cell) for cell in row) for row in rows)
    Path("log.csv").write_text("id,credit\n" + "\n".join(lines))
    return "log.csv"


def replayed(arguments):
    result = command(f"replay rule.txt --costs costs.csv --strategy written --json {arguments}")
    return json.loads(result.stdout)["written_cost"], result.stderr


@pytest.mark.parametrize("words", ["Fail Pass", "FAILED PASSED", "failed Pass", "neg Pos"])
def test_other_words_for_false_and_true(words):
    plain = askless.plan(RULE, costs=COSTS, log=log("0", "1"))
    assert askless.plan(RULE, costs=COSTS, log=log(*words.split())).to_dict() == plain.to_dict()
    columns = {name: [words.split()[row[at]] for row in ROWS] for at, name in enumerate(COSTS)}
    assert askless.plan(RULE, costs=COSTS, log=columns).lower_bound == plain.lower_bound


def test_not_applicable_is_unasked():
    plans = [
        askless.plan(RULE, costs=COSTS, log=log("no", "yes", [*ROWS, (0, cell)])).to_dict()
        for cell in ("", "N/A")
    ]
    assert plans[0] == plans[1]


def test_failed_is_questioned_unless_it_can_only_be_a_crash():
    with pytest.raises(askless.InputError, match=r'log.csv: in column "id", "failed" could mean'):
        askless.plan(RULE, costs=COSTS, log=log("failed", "yes"))
    with pytest.raises(askless.InputError, match="could mean"):
        askless.plan(RULE, costs=COSTS, log=log("fail", "pass", [*ROWS, ("failed", 1)]))
    with pytest.warns(askless.InputWarning, match="It is read as a crash"):
        askless.plan(RULE, costs=COSTS, log=log("failed", "1"))
    crashes = [
        askless.plan(RULE, costs=COSTS, log=log("no", "yes", [*ROWS, (cell, 1)])).to_dict()
        for cell in ("failed", "error")
    ]
    assert crashes[0] == crashes[1]


def test_a_weight_column_is_announced_and_replayed():
    Path("log.csv").write_text("id,credit,Weight\n1,1,30\n0,1,70\n")
    with pytest.warns(askless.InputWarning, match="each row counts as that many items"):
        cost, note = replayed("--log log.csv")
    assert (cost, "in proportion to their weights" in note) == (pytest.approx(4), True)


def test_replay_takes_a_log_one_with_blanks_or_probabilities():
    assert replayed(f"--log {log('no', 'yes')}") == (7, "")
    cost, note = replayed(f"--log {log('no', 'yes', [(1, 1), (1, 0), (0, ''), (0, '')] * 100)}")
    assert (cost, "200 blanks" in note) == (pytest.approx(6, abs=0.7), True)
    Path("costs.csv").write_text("check,cost,probability\nid,1,0.3\ncredit,10,0.5\n")
    cost, note = replayed("")
    assert (cost, "simulated" in note) == (pytest.approx(4, abs=0.2), True)


@pytest.mark.parametrize("needs", ["Credit bureau; ID scan", "Credit bureau ID scan"])
def test_resources_with_spaces_in_their_names(needs):
    rows = f'id,1,ID scan\ncredit,10,"{needs}"\nCredit bureau,100,\nID scan,5,\n'
    Path("costs.csv").write_text(f"check,cost,needs\n{rows}")
    assert askless.plan(RULE, costs="costs.csv", log=log("0", "1")).written_cost == 6 + 0.6 * 110
    Path("costs.csv").write_text("check,cost,needs\nid,1,\ncredit,1,Credit buro\nCredit bureau,1,")
    with pytest.raises(askless.InputError, match=r'"Credit buro" has no row.*"Credit bureau"'):
        askless.plan(RULE, costs="costs.csv", log="log.csv")
