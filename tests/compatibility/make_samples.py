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
from operator import itemgetter
from pathlib import Path

import askless
from askless.learn import FuzzyHalfspace, Router, RuleClassifier, ThreeTermDNF
from tests.compatibility import shop, usage
from tests.compatibility.usage import SAMPLES, command

CALLABLES = {
    "askless": "check resource all_of any_of at_least parse charge Limit Rule plan NaiveLearning "
    "GreedyLearning adversary load_rule",
    "askless.Rule": "__call__ decide decisions map filter mask adecide adecisions amap afilter "
    "report save load merge replace",
    "askless.Report": "to_dict",
    "askless.Plan": "save load warm_start to_dict",
    "askless.learn": "RuleClassifier ClauseLearner ThreeTermDNF Router Choice FuzzyHalfspace "
    "norm_bound tradeoff",
    "askless.learn.RuleClassifier": "fit predict fees cost save",
    "askless.learn.ClauseLearner": "predict apredict learn rule",
    "askless.learn.ThreeTermDNF": "fit predict",
    "askless.learn.Router": "choose learn replay save load",
    "askless.learn.FuzzyHalfspace": "fit predict predict_proba decision_function",
    "askless.integrations.ray": "filter_dataset",
    "askless.integrations.datatrove": "Reorder",
}


def write(name, entries):
    """JSON with one line for each entry."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (SAMPLES / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def interface():
    names = [f"{owner}.{name}" for owner, names in CALLABLES.items() for name in names.split()]
    write("parameters.json", {name: usage.parameters(name) for name in names})
    write("flags.json", {name: usage.flags(name) for name in usage.COMMANDS})
    reports = {name: command(f"{line} --json").stdout for name, line in usage.REPORTS.items()}
    write("keys.json", {name: sorted(usage.keys(json.loads(r))) for name, r in reports.items()})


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


def pickled_rule():
    """It has no lambda, since pickled code loads in only one version of Python."""
    price = askless.resource(itemgetter("price"), name="price", cost=1)
    abroad = askless.check(itemgetter("abroad"), name="abroad", cost=2, limit=askless.Limit(2))
    some = askless.check(itemgetter("count"), name="some", cost=3, when=abroad, otherwise=True)
    priced = askless.check("{1}".format, name="priced", cost=4, needs=[price], version=2)
    rule = askless.Rule(priced & (~some | ~abroad), max_error=0.01, max_spend=1e6, seed=0)
    list(rule.map(shop.orders(100)))
    (SAMPLES / "Rule.pickle").write_bytes(pickle.dumps(rule, protocol=5))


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
        for make in (trace_and_plan, journal, states, pickled_rule, learners, interface):
            make()
