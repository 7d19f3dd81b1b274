"""Counts and searches on real judges."""

import statistics
from bisect import bisect_left

from common import data_folder, print_table
from judged import COLUMNS, SEEDS, read_judged
from scipy.stats import hypergeom

import askless

SETS = [*COLUMNS, ("waimai_api", "baidu_positive"), ("reuters", "acq"), ("reuters", "corn")]
SETS += [("shop_api", "baidu_positive")]
WITHIN = 0.01
RUNS = 100


def new_rule(judged, seed):
    return askless.Rule(judged.check(), features=judged.features, seed=seed)


def calls(rule):
    return rule.report().checks[rule.checks[0].name].asked


def plain_sample(size, true):
    """The size at which an exact interval is narrow enough, for one who knows the true share."""

    def most(hits, drawn):
        is_too_many = lambda count: hypergeom.cdf(hits, size, count, drawn) <= 0.025  # noqa: E731
        return bisect_left(range(size + 1), True, key=is_too_many) - 1

    def is_enough(drawn):
        hits = round(drawn * true / size)
        return most(hits, drawn) + most(drawn - hits, drawn) - size <= 2 * WITHIN * size

    return bisect_left(range(size), True, lo=1, key=is_enough)


def rows(data):
    for name, column in SETS:
        judged = read_judged(data, name, column)
        counters, finders = ([new_rule(judged, seed) for seed in SEEDS] for _ in range(2))
        for counter, finder in zip(counters, finders, strict=True):
            counter.count(judged.items, WITHIN)
            finder.find(judged.items, 100)
        true = sum(item[column] for item in judged.items)
        counting, finding = (statistics.mean(map(calls, each)) for each in (counters, finders))
        plain = plain_sample(len(judged.items), true), 100 * len(judged.items) / true
        figures = (f"{each:,.0f}" for each in (counting, plain[0], finding, plain[1]))
        yield [judged.label, *figures]


def counts_that_miss(data, name, column):
    judged = read_judged(data, name, column)
    true = sum(item[column] for item in judged.items)
    counts = (new_rule(judged, seed).count(judged.items, WITHIN) for seed in range(RUNS))
    return sum(not each.low <= true <= each.high for each in counts)


if __name__ == "__main__":
    folder = data_folder(__doc__)
    header = ["Judge", "Calls to count", "Plain", "To find 100", "Plain"]
    print_table(header, rows(folder))
    for name, column in ("imdb_scores", "google_positive"), ("reuters", "corn"):
        missed = counts_that_miss(folder, name, column)
        print(f"Of {RUNS} counts of `{name}`, `{column}`, {RUNS - missed} held the true one.")
