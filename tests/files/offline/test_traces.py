"""Trace folders."""

import pytest

import askless
from askless import InputError
from askless.files.offline.traces import read_trace, write_trace
from askless.offline.replay import replay
from askless.offline.traces import record
from tests.support import Scenario


@pytest.mark.parametrize("seed", range(15))
def test_a_written_trace_replays_as_the_real_rule_runs(seed, tmp_path):
    scenario = Scenario(seed, scorecards=seed % 3 == 2)
    items = scenario.items(20)
    for item in items:  # A trace has no column in which a resource could fail.
        item.script |= {name: None for name in scenario.units if name.startswith("r")}
    write_trace(tmp_path, record(scenario.expression, items)[0])
    rule = askless.Rule(scenario.expression, strategy="written", on_error="unknown")
    list(rule.map(items))
    replayed = replay(read_trace(tmp_path), strategy="written").report()
    assert replayed.answers == rule.report().answers
    assert replayed.checks == rule.report().checks
    assert replayed.spent == rule.report().spent


@pytest.mark.parametrize("name", ["age > 40", "größe", "a;b", "not", "check", "#1", "1"])
def test_any_name_survives(name, tmp_path):
    shared = askless.resource(bool, name=f"{name}, shared", cost=1234.5)
    guard = askless.check(bool, name=name, cost=1.234)
    guarded = askless.check(max, name="guarded", cost=1e-7, when=guard, needs=[shared])
    written = record(guarded, [0, 1])[0]
    write_trace(tmp_path, written)
    trace = read_trace(tmp_path)
    assert (trace.rule.names, trace.rule.costs) == (written.rule.names, written.rule.costs)
    assert trace.table.tolist() == written.table.tolist()


def test_a_padded_name_is_refused_before_recording_or_is_read_back(tmp_path):
    try:
        padded = askless.check(bool, name="age ")
    except InputError:
        return
    write_trace(tmp_path, record(padded, [1])[0])
    assert len(read_trace(tmp_path).table) == 1


@pytest.mark.parametrize(
    ("rule", "costs", "message"),
    [
        ("a and\nbb", "a,1,,\nb,1,,", r'rule.txt, line 2.*no row for "bb". Did you mean "b"'),
        ("a", "a,1,,b and\nb,1,,", r'costs.csv, line 2: in "when"'),
        ("a", "a,1,,b\nb,1,,a", "costs.csv.*depends on itself"),
        ("a and b", "a,1,b,\nb,1,,", 'costs.csv, line 2: "a" needs "b", which is a check'),
        ("not a", "a,1,,b\nb,1,,", "rule.txt.*otherwise"),
    ],
)
def test_a_bad_trace_is_refused_in_the_file_at_fault(rule, costs, message, tmp_path):
    (tmp_path / "rule.txt").write_text(rule)
    (tmp_path / "costs.csv").write_text(f"check,cost,needs,when\n{costs}\n")
    (tmp_path / "outcomes.csv").write_text("a,b\n1,1\n")
    with pytest.raises(InputError, match=message):
        read_trace(tmp_path)


def test_a_hand_written_cost_table_is_not_overwritten(tmp_path):
    (tmp_path / "costs.csv").write_text("mine")
    with pytest.raises(InputError, match="not from a recording"):
        write_trace(tmp_path, record(askless.check(bool), [1])[0])
    assert (tmp_path / "costs.csv").read_text() == "mine"
