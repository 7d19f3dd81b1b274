"""How askless is used, both to make the samples and to test against them."""

import inspect
import json
import os
import pkgutil
import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

from tests.cli.command import askless
from tests.compatibility import shop

SAMPLES = Path(__file__).with_name("samples")
COMMANDS = ["run", "record", "plan", "replay", "learn", "tradeoff"]
BUDGET = "--max-error 0.1 --min-precision 0.8 --min-recall 0.8 --confidence 0.9"
RESUMABLE = (
    "run shop.py:audited few.jsonl --output kept.jsonl --rejected rejected.jsonl --values "
    "--strategy written --max-error 0.1 --resume"
)
REPORTS = {
    "run": "run shop.py:ship orders.jsonl --output out.jsonl --rejected other.jsonl --values "
    "--failures failed.jsonl --on-error unknown --state new-state.json --format jsonl --seed 1 "
    "--strategy adaptive --workers 1 --concurrency 2 --max-spend 1e6 --price-per-second 0.1 "
    f"--resume {BUDGET}",
    "record": "record shop.py:ship orders.jsonl --output new-trace --items 50 --format jsonl",
    "plan": "plan trace --method best-tree --output new-plan.json",
    "frontier": "plan trace --frontier --confidence 0.9",
    "replay": f"replay trace --strategy written --strategy adaptive --items 300 --seed 1 {BUDGET}",
    "learn": "learn orders.csv --label ship --positive True --costs prices.csv --error-cost 100 "
    "--miss-cost 200 --categorical count --max-checks 5 --steps 20 --folds 2 --seed 1 "
    "--output new-rule.json",
    "tradeoff": "tradeoff orders.csv --label ship --learner tree --size 20 --size 40 --repeats 1 "
    "--target-error 0.5 --price-per-label 1 --price-per-second 1 --time-limit 60 "
    "--categorical count --seed 1",
}


def write_inputs(folder):
    shutil.copy(shop.__file__, folder)
    orders = shop.orders(200)
    lines = [f"{json.dumps(order)}\n" for order in orders]
    (folder / "orders.jsonl").write_text("".join(lines))
    (folder / "few.jsonl").write_text("".join(lines[:12]))
    rows = [f"{order['price']},{order['count']},{shop.should_ship(order)}\n" for order in orders]
    (folder / "orders.csv").write_text("".join(["price,count,ship\n", *rows]))
    (folder / "prices.csv").write_text("check,cost,needs\nprice,1,fee\ncount,2,fee\nfee,3,\n")


def command(arguments, *, stdin="", status=0, **variables):
    """Run the command in the present folder, and require its exit status."""
    with patch.dict(os.environ, variables):
        done = askless(shlex.split(arguments), stdin)
    assert done.returncode == status, done.stderr
    return done


def flags(name):
    """Each flag in a command's help, with the default that it states."""
    options = command(f"{name} --help").stdout.partition("Options:")[2]
    found = {}
    for entry in re.split(r"\n  (?=-)", options)[1:]:
        default = re.search(r"\[default: ([^];]+)", " ".join(entry.split()))
        found[re.search(r"--[\w-]+", entry)[0]] = default and default[1]
    return found


def parameters(name):
    """The parameters of a dotted name, each as its kind and the text of its default."""
    return {
        each.name: [each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(pkgutil.resolve_name(name)).parameters.values()
    }


def keys(data, path=""):
    """The path to every key in some JSON."""
    if isinstance(data, list):
        return {key for each in data for key in keys(each, f"{path}[]")}
    if isinstance(data, dict):
        paths = {f"{path}.{key}": value for key, value in data.items()}
        return set(paths).union(*(keys(value, key) for key, value in paths.items()))
    return set()


def table():
    """Rows of six bits, and labels that a short rule gives."""
    X = [[number >> bit & 1 for bit in range(6)] for number in range(64)]
    return X, [int((a and not b) or (c and d)) for a, b, c, d, *_ in X]
