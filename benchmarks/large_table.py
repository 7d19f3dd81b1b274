"""askless's own time and memory on short texts, beside a plain script that has no guarantee."""

import argparse
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from itertools import accumulate, islice
from pathlib import Path

from common import print_table

import askless

WORDS = [f"w{number:x}" for number in range(50_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
TELLING = frozenset(WORDS[40:400:6])
SHARD = 1_000_000
SCRIPT_LABELS = 20_000


def records(size):
    """Twelve words and a serial number. The judge looks for some words, and 1% of it is noise."""
    draw = random.Random(0)
    for number in range(size):
        words = draw.choices(WORDS, cum_weights=ZIPF, k=12)
        answer = TELLING.isdisjoint(words) == (draw.random() < 0.01)
        yield {"text": f"{' '.join(words)} {number}", "answer": answer}


def new_rule():
    judge = askless.check(lambda item: item["answer"], name="judge", cost=1)
    return askless.Rule(judge, features="text", max_error=0.02, seed=0)


def script(items):
    """Hash the words and pairs, fit once to random answers, and predict the rest."""
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.svm import LinearSVC

    rows = HashingVectorizer(ngram_range=(1, 2)).transform(item["text"] for item in items)
    labels = [item["answer"] for item in items[:SCRIPT_LABELS]]
    answers = LinearSVC().fit(rows[:SCRIPT_LABELS], labels).predict(rows)
    return len(labels), wrong_among(answers.tolist(), items)


def table(items, whole=True):
    rule = new_rule()
    wrong = wrong_among(rule.map(items, whole=whole), items)
    return rule.report().checks["judge"].asked, wrong


def stream(items):
    return table(items, whole=False)


def wrong_among(answers, items):
    return sum(answer != item["answer"] for answer, item in zip(answers, items, strict=True))


def files(folder):
    result = askless.run(new_rule(), f"{folder}/*.jsonl", output=f"{folder}/kept/", whole=True)
    kept = right = 0
    for path in Path(folder, "kept").glob("*.jsonl"):
        with path.open() as lines:
            for line in lines:
                kept, right = kept + 1, right + ('"answer": true' in line)
    true = int(Path(folder, "true").read_text())
    return result.report.checks["judge"].asked, kept + true - 2 * right


def write_shards(folder, size):
    source, true = records(size), 0
    for number in range(-(-size // SHARD)):
        with Path(folder, f"{number}.jsonl").open("w") as file:
            for record in islice(source, SHARD):
                true += record["answer"]
                file.write(json.dumps(record) + "\n")
    Path(folder, "true").write_text(str(true))


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(name, way, size, folder=None):
    given = folder or list(records(size))
    before, start = 0 if folder else peak_megabytes(), time.process_time()
    calls, wrong = way(given)
    seconds = time.process_time() - start
    times = f"{seconds:,.0f} s", f"{seconds / size * 1e6:,.0f} µs"
    memory = f"{peak_megabytes() - before:,.0f} MB"
    return [name, f"{size:,}", f"{calls:,}", f"{wrong / size:.2%}", *times, memory]


def alone(*arguments):
    """A process's peak memory never falls, so each way gets a new one."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="texts in a list")
    parser.add_argument("--stream", type=int, default=100_000, help="texts in the stream")
    parser.add_argument("--records", type=int, default=10_000_000, help="texts in files")
    sizes = parser.parse_args()
    rows = [
        alone("scikit-learn script", script, sizes.items),
        alone("Whole table", table, sizes.items),
        alone("Stream", stream, sizes.stream),
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_shards(folder, sizes.records)
        rows.append(alone("Whole table, from files", files, sizes.records, folder))
    header = ["Run as", "Texts", "Calls", "Wrong", "Processor time", "For each text"]
    print_table([*header, "Peak memory, beyond the items"], rows)


if __name__ == "__main__":
    main()
