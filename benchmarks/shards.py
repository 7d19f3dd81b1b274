"""What `askless run` adds to a plain loop."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from common import print_table

RECORDS = 1_000_000
CHECKS = """\
def long_enough(record):
    return len(record["text"]) > 120

def english(record):
    return record["lang"] == "en"

def good(record):
    return record["score"] > 0.3

def busy(record):
    return sum(n * n for n in range(20_000)) % 2 == record["id"] % 2
"""
RULES = """\
from askless import check
from checks import *
quick = check(long_enough) & check(english) & check(good)
priced = check(long_enough, cost=1) & check(english, cost=1) & check(good, cost=1)
busy = check(busy)
"""
PLAIN = """\
import json
from checks import *
with open("all.jsonl") as lines, open("plain.jsonl", "w") as kept:
    for line in lines:
        record = json.loads(line)
        if long_enough(record) and english(record) and good(record):
            kept.write(line)
"""


def write_records(path, count, rng):
    words = ["the", "price", "of", "a", "question", "depends", "on", "what", "was", "asked"]
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        for number in range(count):
            text = " ".join(rng.choices(words, k=rng.randrange(10, 60)))
            lang, score = rng.choice(["en", "en", "de"]), round(rng.random(), 4)
            print(json.dumps({"id": number, "text": text, "lang": lang, "score": score}), file=file)


def measure(*arguments):
    """The seconds that a process takes, and its peak memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def job(arguments):
    return measure("-m", "askless", "run", *f"rules.py:{arguments}".split())


def overhead():
    write_records(Path("all.jsonl"), RECORDS, Random(0))
    runs = {
        "A plain `json` loop": lambda: measure("-c", PLAIN),
        "`askless run`": lambda: job("quick all.jsonl --output kept.jsonl"),
        "`askless run`, with a price on each check": lambda: job(
            "priced all.jsonl --output kept.jsonl"
        ),
    }
    rounds = [[run()[0] for run in runs.values()] for _ in range(3)]
    assert Path("kept.jsonl").read_bytes() == Path("plain.jsonl").read_bytes()
    best = list(map(min, zip(*rounds, strict=True)))
    rows = [[name, f"{t:.1f} s", f"{t / best[0]:.2f}×"] for name, t in zip(runs, best, strict=True)]
    print_table([f"{RECORDS:,} records", "Time", "Against the loop"], rows)


def in_scratch_folder(*benchmarks):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("checks.py").write_text(CHECKS)
        Path("rules.py").write_text(RULES)
        for benchmark in benchmarks:
            benchmark()


if __name__ == "__main__":
    in_scratch_folder(overhead)
