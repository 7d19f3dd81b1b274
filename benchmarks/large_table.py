"""askless's own time and peak memory on distinct short texts, as a stream and as a whole table."""

import argparse
import random
import resource
import sys
import time
from itertools import accumulate, islice

from common import print_table

import askless

WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SHORT_STREAM = 100_000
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


def rule_on(exact):
    judge = askless.check(lambda text: exact[text], name="judge", cost=1)
    return askless.Rule(judge, features=str, max_error=0.02, seed=0)


def timed(rule, exact, **options):
    """The rule's mistakes on some texts, and the processor time that it took."""
    texts, start = list(exact), time.process_time()
    answers = list(rule.map(texts, **options))
    seconds = time.process_time() - start
    return sum(answer != exact[text] for answer, text in zip(answers, texts, strict=True)), seconds


def row(way, rule, size, wrong, seconds, before):
    calls = rule.report().checks["judge"].asked
    times = f"{seconds:,.0f} s", f"{seconds / size * 1e6:,.0f} µs"
    memory = f"{peak_megabytes():,.0f} MB", f"{before:,.0f} MB"
    return [way, f"{size:,}", f"{calls:,}", f"{wrong / size:.2%}", *times, *memory]


def stream_rows(sizes):
    """One stream, looked at as it reaches each size. Only a thousand texts exist at a time."""
    exact, source = {}, records(max(sizes))
    rule, before = rule_on(exact), peak_megabytes()
    done = wrong = seconds = 0
    for size in sorted(sizes):
        while done < size:
            exact.clear()
            exact.update(islice(source, min(size - done, 1000)))
            mistakes, took = timed(rule, exact)
            done, wrong, seconds = done + len(exact), wrong + mistakes, seconds + took
        yield row("Stream", rule, size, wrong, seconds, before)


def table_row(size):
    exact = dict(records(size))
    rule, before = rule_on(exact), peak_megabytes()
    return row("Whole table", rule, size, *timed(rule, exact, whole=True), before)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="texts in the whole table")
    parser.add_argument("--stream", type=int, default=1_000_000, help="texts in the stream")
    arguments = parser.parse_args()
    # A process's peak memory never falls, so the stream must go first.
    rows = [*stream_rows({min(SHORT_STREAM, arguments.stream), arguments.stream})]
    header = ["Run as", "Texts", "Calls", "Wrong", "Processor time", "For each text"]
    print_table([*header, "Peak memory", "Before the run"], [*rows, table_row(arguments.items)])


if __name__ == "__main__":
    main()
