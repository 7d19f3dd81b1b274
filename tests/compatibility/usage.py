"""How askless is used, both to make the samples and to test against them."""

import json
import os
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

from tests.cli.command import askless
from tests.compatibility import shop

SAMPLES = Path(__file__).with_name("samples")
BUDGET = "--max-error 0.1 --min-precision 0.8 --min-recall 0.8 --confidence 0.9"
RESUMABLE = (
    "run shop.py:audited few.jsonl --output kept.jsonl --rejected rejected.jsonl --values "
    "--strategy written --max-error 0.1 --resume"
)
SHARDED = "run shop.py:audited parts/*.jsonl --output kept/ --strategy written --resume --json"
PIPED = "run shop.py:even orders.jsonl --state state.json --max-spend 180"


def write_inputs(folder):
    shutil.copy(shop.__file__, folder)
    orders = shop.orders(200)
    lines = [f"{json.dumps(order)}\n" for order in orders]
    (folder / "orders.jsonl").write_text("".join(lines))
    (folder / "parts").mkdir()
    for part in range(2):
        (folder / f"parts/{part}.jsonl").write_text("".join(lines[100 * part :][:100]))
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


def towns():
    """Rows with a number and a category, and three classes."""
    X = [[age, town] for age in range(20, 80, 2) for town in "abc"]
    return X, ["old" if age > 60 else "near" if town == "a" else "far" for age, town in X]
