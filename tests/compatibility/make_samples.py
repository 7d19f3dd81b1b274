"""Makes `samples/` with release 0.1.0. From the top of the repository, with every extra installed:

    git worktree add ../release dde22c1
    PYTHONPATH="$PWD/../release/src" python -m tests.compatibility.make_samples

Never make them with later code: a test that fails on them has found a change that users would see.
"""

import contextlib
import json
import pickle
import shutil
import tempfile
from pathlib import Path

import askless
from askless.learn import FuzzyHalfspace, Router, RuleClassifier, ThreeTermDNF
from tests.compatibility import shop, usage
from tests.compatibility.usage import SAMPLES, command


def write(name, entries):
    """JSON with one line for each entry."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (SAMPLES / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def trace_and_plan():
    command("record shop.py:ship orders.jsonl trace")
    shutil.copytree("trace", SAMPLES / "trace", dirs_exist_ok=True)
    command("plan trace --method best-tree --output plan.json")
    shutil.copy("plan.json", SAMPLES)
    costs, rates = dict.fromkeys("abc", 1), {"a": 0.5, "b": 0.9, "c": 0.1}
    plan = askless.plan(
        "at_least(2, a, b, c)", costs=costs, probabilities=rates, method="best-tree"
    )
    plan.save(SAMPLES / "plan-with-tree.json")


def journal():
    command(usage.RESUMABLE, status=1, OUTAGE_AT="7")
    shutil.copy(".kept.jsonl.journal", SAMPLES / "journal.jsonl")
    command(usage.RESUMABLE)
    shutil.copy("kept.jsonl", SAMPLES)
    shutil.copy("rejected.jsonl", SAMPLES)


def states():
    reports = {}
    for name, budget in {"state.json": {}, "state-with-ledger.json": shop.BUDGET}.items():
        rule = askless.Rule(shop.ship, seed=0, **budget)
        list(rule.map(shop.orders(2000)))
        rule.save(SAMPLES / name)
        reports[name] = rule.report().to_dict()
    write("reports.json", reports)


def learners():
    X, y = usage.table()
    models = {
        "RuleClassifier": RuleClassifier(steps=500, random_state=0),
        **{f"ThreeTermDNF-{way}": ThreeTermDNF(way) for way in ("exact", "cnf", "halfspace")},
        **{
            f"FuzzyHalfspace-{way}": FuzzyHalfspace(way, landmarks=10, draws=2, random_state=0)
            for way in ("kernel", "nystrom", "covering")
        },
    }
    for name, model in models.items():
        (SAMPLES / f"{name}.pickle").write_bytes(pickle.dumps(model.fit(X, y), protocol=5))
    write("predictions.json", {name: model.predict(X).tolist() for name, model in models.items()})
    models["RuleClassifier"].save(SAMPLES / "rule.json")

    router = Router(["off", "on"], method="linear", seed=0)
    router.replay(X * 5, [["off", "on"][row[0]] for row in X] * 5)
    router.save(SAMPLES / "router.json")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        usage.write_inputs(Path(folder))
        for make in (trace_and_plan, journal, states, learners):
            make()
