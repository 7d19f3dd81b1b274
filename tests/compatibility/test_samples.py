"""What each release saved still loads, and carries on where it stopped."""

import json
import pickle
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

import askless
from askless.learn import Router
from tests.compatibility import shop
from tests.compatibility.usage import (
    BUDGET,
    PIPED,
    RESUMABLE,
    SAMPLES,
    SHARDED,
    command,
    keys,
    table,
    towns,
)

REPORTS = json.loads((SAMPLES / "reports.json").read_text())
PREDICTIONS = json.loads((SAMPLES / "predictions.json").read_text())
LEDGER = REPORTS["state-with-ledger.json"]["budget"]


def unpickled(name):
    return pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())


def test_a_state_gives_back_its_counts_and_order():
    rule = askless.Rule(shop.ship).load(SAMPLES / "state.json")
    now, then = rule.report().to_dict(), REPORTS["state.json"]
    assert keys(then) <= keys(now)
    assert all(now[key] == then[key] for key in ("items", "spent", "order"))
    for name, counts in then["checks"].items():
        assert counts.items() <= now["checks"][name].items()


def test_a_state_with_a_ledger_gives_its_counts_but_no_allowance(folder):
    shutil.copy(SAMPLES / "state-with-ledger.json", "state.json")
    run = f"run shop.py:ship orders.jsonl --output kept.jsonl --state state.json {BUDGET} --json"
    report = json.loads(command(run).stdout)
    assert (report["items"], report["budget"]["answers"]) == (LEDGER["answers"] + 200, 200)


def test_a_half_finished_run_is_finished_without_paying_again(folder):
    shutil.copy(SAMPLES / "journal.jsonl", ".kept.jsonl.journal")
    command(RESUMABLE)
    assert Path("calls.txt").read_text().split() == ["7", "8", "9", "10", "11"]
    for name in ("kept.jsonl", "rejected.jsonl"):
        written, then = (
            map(json.loads, each.read_text().splitlines()) for each in (Path(name), SAMPLES / name)
        )
        assert all(new.items() >= old.items() for new, old in zip(written, then, strict=True))
    assert not Path(".kept.jsonl.journal").exists()


def test_a_plan_runs_at_the_cost_that_it_states():
    plan, orders = askless.Plan.load(SAMPLES / "plan.json"), shop.orders(200)
    fixed, learning = (askless.Rule(shop.ship, strategy=way) for way in (plan, plan.warm_start()))
    assert list(fixed.map(orders)) == list(map(shop.should_ship, orders))
    assert fixed.report().spent / 200 == pytest.approx(plan.expected_cost)
    assert learning.report().order == plan.order


def test_a_plans_tree_chooses_by_what_it_has_seen():
    checks = [askless.check(itemgetter(name), name=name, cost=1) for name in "abc"]
    plan = askless.Plan.load(SAMPLES / "plan-with-tree.json")
    rule = askless.Rule(askless.at_least(2, *checks), strategy=plan)
    assert rule.decide({"a": True, "b": True}).asked == ("a", "b")
    assert rule.decide({"a": False, "c": False}).asked == ("a", "c")


def test_a_learned_rule_gives_its_answers():
    rule = askless.load_rule(SAMPLES / "rule.json")
    rows = [{f"x{column}": bit for column, bit in enumerate(row)} for row in table()[0]]
    assert list(rule.map(rows)) == PREDICTIONS["RuleClassifier"]


def test_a_router_remembers_what_it_learned():
    router = Router(["off", "on"], method="linear", seed=0).load(SAMPLES / "router.json")
    right = [router.choose(row).action == ["off", "on"][row[0]] for row in table()[0]]
    assert sum(right) >= 58


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_pickled_estimator_predicts_the_same(name):
    assert unpickled(name).predict(table()[0]).tolist() == PREDICTIONS[name]


@pytest.mark.parametrize("name", ["RuleClassifier", "ThreeTermDNF-exact", "ThreeTermDNF-cnf"])
def test_a_pickled_estimator_still_has_its_rule(name):
    rows = table()[0]
    if name == "RuleClassifier":
        rows = [{f"x{column}": bit for column, bit in enumerate(row)} for row in rows]
    assert list(unpickled(name).rule_.map(rows)) == PREDICTIONS[name]


def test_a_pickled_classifier_can_still_be_priced_saved_and_fitted_again(tmp_path):
    model, (X, y) = unpickled("RuleClassifier"), table()
    assert model.cost(X, model.predict(X)) == model.fees(X).mean() > 0
    model.save(tmp_path / "rule.json")
    then = json.loads((SAMPLES / "rule.json").read_text())
    assert json.loads((tmp_path / "rule.json").read_text()) | {"version": 1} == then
    assert not hasattr(model, "predict_proba")
    assert model.set_params(steps=8).fit(X, y).predict_proba(X).shape == (len(X), 2)


def test_a_killed_job_of_shards_keeps_its_decisions_its_bill_and_what_it_learned(folder):
    for name in ("kept.journal", "kept.learned"):
        shutil.copy(SAMPLES / "9473277" / name, f".{name}")
    report = json.loads(command(SHARDED).stdout)
    assert Path("calls.txt").read_text().split() == list(map(str, range(150, 200)))
    assert report["spent"] + report["spent_before_resuming"] == 200 + 100 * 50
    assert report["records"]["kept"] == sum(each["price"] != 13 for each in shop.orders(200)[::2])
    assert [path.name for path in Path().glob(".*")] == [".kept.journal"]


def test_what_a_killed_run_spent_after_saving_its_state_counts_toward_the_cap(folder):
    shutil.copy(SAMPLES / "9473277/state.json", ".")
    shutil.copy(SAMPLES / "9473277/state.json.spent", ".state.json.spent")
    command(PIPED, status=3)
    assert len(Path("calls.txt").read_text().split()) == 180 - 150
    assert list(Path().glob(".*")) == []


def test_a_pickled_classifier_keeps_its_categories_and_classes():
    X, y = towns()
    assert unpickled("9473277/RuleClassifier").predict(X).tolist() == y
