"""askless's own time and peak memory on a whole table of distinct short texts."""

import argparse
import random
import resource
import sys
import time
from itertools import accumulate

from common import print_table

import askless

WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
TELLING = frozenset(WORDS[40:400:6])


def records(size):
    """Twelve words and a serial number. The judge looks for some words, and 1% of it is noise."""
    draw = random.Random(0)
    for number in range(size):
        words = draw.choices(WORDS, cum_weights=ZIPF, k=12)
        answer = TELLING.isdisjoint(words) == (draw.random() < 0.01)
        yield f"{' '.join(words)} {number}", answer


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(size):
    exact = dict(records(size))
    texts, before = list(exact), peak_megabytes()
    judge = askless.check(lambda text: exact[text], name="judge", cost=1)
    rule = askless.Rule(judge, features=str, max_error=0.02, seed=0)
    start = time.process_time()
    answers = rule.map(texts, whole=True)
    wrong = sum(answer != exact[text] for answer, text in zip(answers, texts, strict=True))
    seconds, calls = time.process_time() - start, rule.report().checks["judge"].asked
    memory = f"{peak_megabytes():,.0f} MB", f"{before:,.0f} MB"
    return [f"{size:,}", f"{calls:,}", f"{wrong / size:.2%}", f"{seconds:.0f} s", *memory]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    header = ["Texts", "Calls", "Wrong", "Processor time", "Peak memory", "Before the run"]
    print_table(header, [measure(parser.parse_args().items)])
