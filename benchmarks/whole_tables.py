"""What whole=True saves on real judges, beside BARGAIN at its best, and what new rows cost."""

import statistics
import tempfile

from bargain_peer import at_best, mean_saving
from common import data_folder, print_table
from judged import COLUMNS, SEEDS, read_judged, run, summary

import askless

TEXTS = [*COLUMNS[:2], ("waimai_api", "baidu_positive"), ("reuters", "acq")]
ERRORS = [{"max_error": 0.02}, {"max_error": 0.05}]
RECALLS = [{"min_recall": 0.9}, {"min_recall": 0.9, "min_precision": 0.9}]
NEW_ROWS = 2000


def rows(data):
    ratios = []
    for name, column in TEXTS + COLUMNS[2:]:
        judged = read_judged(data, name, column)
        limits = ERRORS + RECALLS * ((name, column) in TEXTS)
        for limit, theirs in zip(limits, at_best(judged, limits, SEEDS), strict=True):
            ours = [run(judged, seed, whole=True, **limit) for seed in SEEDS]
            ratios.append(mean_saving(ours) / mean_saving(theirs))
            wrong, recall = max(each.wrong for each in ours), min(each.recall for each in ours)
            stated = ", ".join(f"`{option}={share}`" for option, share in limit.items())
            figures = summary(ours), summary(theirs), f"{wrong:.1%}", f"{recall:.0%}"
            yield [judged.label, stated, *figures]
    print(f"In geometric mean, BARGAIN makes {statistics.geometric_mean(ratios):.1f}× the calls.\n")


def calls_as_it_grows(judged, seed):
    with tempfile.TemporaryDirectory() as folder:
        for items in judged.items[:-NEW_ROWS], judged.items[:-NEW_ROWS], judged.items:
            options = {"features": judged.features, "max_error": 0.05, "seed": seed}
            rule = askless.Rule(judged.check(), cache=f"{folder}/paid.db", **options)
            list(rule.map(items, whole=True))
            yield rule.report().checks[judged.column].asked


def growth_rows(data):
    judged = read_judged(data, *COLUMNS[0])
    runs = (
        f"The first {len(judged.items) - NEW_ROWS:,}",
        "The same again",
        f"With {NEW_ROWS:,} more",
    )
    calls = zip(*(calls_as_it_grows(judged, seed) for seed in SEEDS), strict=True)
    for name, each in zip(runs, calls, strict=True):
        yield [name, f"{statistics.mean(each):,.0f} ({max(each):,})"]


if __name__ == "__main__":
    folder = data_folder(__doc__)
    header = ["Judge", "Limits", "askless", "BARGAIN", "Most wrong", "Lowest recall"]
    print_table(header, list(rows(folder)))
    print_table(
        ["Rows of `arxiv_llm`, with a cache and `max_error=0.05`", "Calls"], growth_rows(folder)
    )
