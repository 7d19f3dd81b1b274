"""Forecasts, counts, searches and a saved model, on real judges."""

import statistics
import time
from bisect import bisect_left

from common import data_folder, print_table
from judged import COLUMNS, SEEDS, read_judged
from scipy.stats import hypergeom

import askless

SETS = [*COLUMNS, ("waimai_api", "baidu_positive"), ("reuters", "acq"), ("reuters", "corn")]
SETS += [("shop_api", "baidu_positive")]
WITHIN = 0.01
RUNS = 100


def new_rule(judged, seed, **options):
    return askless.Rule(judged.check(), features=judged.features, seed=seed, **options)


def calls(rule):
    return rule.report().checks[rule.checks[0].name].asked


def forecast_ratio(judged, seed, max_error):
    rule = new_rule(judged, seed, max_error=max_error)
    forecast = rule.estimate(judged.items)
    list(rule.map(judged.items, whole=True))
    return forecast.calls / calls(rule)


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
        ratios = [forecast_ratio(judged, seed, e) for seed, e in enumerate((0.02, 0.05))]
        counters, finders = ([new_rule(judged, seed) for seed in SEEDS] for _ in range(2))
        for counter, finder in zip(counters, finders, strict=True):
            counter.count(judged.items, WITHIN)
            finder.find(judged.items, 100)
        true = sum(item[column] for item in judged.items)
        counting, finding = (statistics.mean(map(calls, each)) for each in (counters, finders))
        plain = plain_sample(len(judged.items), true), 100 * len(judged.items) / true
        figures = (f"{each:,.0f}" for each in (counting, plain[0], finding, plain[1]))
        yield [judged.label, ", ".join(f"{ratio:.2f}" for ratio in ratios), *figures]


def counts_that_miss(data, name, column):
    judged = read_judged(data, name, column)
    true = sum(item[column] for item in judged.items)
    counts = (new_rule(judged, seed).count(judged.items, WITHIN) for seed in range(RUNS))
    return sum(not each.low <= true <= each.high for each in counts)


def texts_a_second(data):
    judged = read_judged(data, *COLUMNS[1])
    list((rule := new_rule(judged, 0, max_error=0.05)).map(judged.items, whole=True))
    model, texts = rule.model(), [item["text"] for item in judged.items] * 20
    start = time.process_time()
    model.predict(texts)
    return round(len(texts) / (time.process_time() - start), -3)


if __name__ == "__main__":
    folder = data_folder(__doc__)
    header = ["Judge", "Forecast ÷ real calls", "Calls to count", "Plain", "To find 100", "Plain"]
    print_table(header, rows(folder))
    for name, column in ("imdb_scores", "google_positive"), ("reuters", "corn"):
        missed = counts_that_miss(folder, name, column)
        print(f"Of {RUNS} counts of `{name}`, `{column}`, {RUNS - missed} held the true one.")
    print(
        f"A model of `banking77` predicts {texts_a_second(folder):,.0f} texts a second on one core."
    )
