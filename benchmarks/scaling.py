"""Time and peak memory of whole processes, at a usual size and at ten times that."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from common import print_table

RULES = """\
import askless
keep = askless.all_of(
    askless.check(lambda record, n=n: float(record[f"x{n}"]) < 0.9 - n / 10, name=f"x{n}")
    for n in range(6)
)
"""
WIDE_RULE = """\
import random, sys, askless
count, rng = int(sys.argv[1]), random.Random(0)
checks = [
    askless.check(lambda item, n=n: hash((item, n)) % count > 1, name=f"c{n}", cost=rng.random())
    for n in range(count)
]
text = " or ".join(f"({' and '.join(c.name for c in checks[half::2])})" for half in (0, 1))
sum(askless.Rule(askless.parse(text, checks)).map(range(1000)))
"""
ASKLESS = ["-m", "askless"]


def write_table(path, count, cell):
    rng, names = Random(0), [f"x{n}" for n in range(6)]
    with path.open("w") as file:
        if path.suffix == ".csv":
            print(*names, sep=",", file=file)
        for _ in range(count):
            cells = [cell(rng) for _ in names]
            as_json = path.suffix == ".jsonl"
            line = json.dumps(dict(zip(names, cells, strict=True))) if as_json else None
            print(line or ",".join(map(str, cells)), file=file)


def run_on(suffix):
    def arguments(count):
        write_table(records := Path(f"records{suffix}"), count, Random.random)
        Path("rules.py").write_text(RULES)
        return [*ASKLESS, "run", "rules.py:keep", records, "--output", f"kept{suffix}"]

    return arguments


def plan(count):
    write_table(Path("log.csv"), count, lambda rng: int(rng.random() < 0.7))
    Path("costs.csv").write_text("check,cost\n" + "".join(f"x{n},{n + 1}\n" for n in range(6)))
    rule = " and ".join(f"x{n}" for n in range(6))
    return [*ASKLESS, "plan", rule, "--costs", "costs.csv", "--log", "log.csv"]


JOBS = [
    ("`run`, JSON Lines records", 30_000, run_on(".jsonl")),
    ("`run`, CSV records", 30_000, run_on(".csv")),
    ("`plan`, rows of a log", 100_000, plan),
    ("Checks in a rule, on 1,000 items", 200, lambda count: ["-c", WIDE_RULE, str(count)]),
]


def measure(arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments], **quiet).pid, 0)
    assert status == 0, arguments
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def importing(module):
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_table(
            ["What grows", "Usual size", "At that size", "At ten times"],
            (
                [name, f"{size:,}", *(measure(job(count)) for count in (size, 10 * size))]
                for name, size, job in JOBS
            ),
        )
        pairs = [(importing("askless"), importing("numpy")) for _ in range(25)]
    ours, theirs = map(min, zip(*pairs, strict=True))
    print(
        f"`import askless` takes {1000 * ours:.0f} ms, which is {ours / theirs:.2f}× "
        "`import numpy`."
    )


if __name__ == "__main__":
    main()
