"""What an order for each item costs, beside the best fixed order in hindsight."""

import random
import statistics
from itertools import permutations

import numpy as np
from common import data_folder, print_table
from judged import SEEDS, read_judged

import askless

RULES = [
    ("banking77", None, ["card", "transfer", "cash", "top_up", "fee", "exchange"]),
    ("goemotions", 26_000, ["neutral", "admiration", "approval", "gratitude", "amusement", "love"]),
]


def best_fixed_cost(items, columns):
    table = np.array([[item[column] for column in columns] for item in items], bool)
    patterns, counts = np.unique(table, axis=0, return_counts=True)

    def cost(order):
        ordered = patterns[:, order]
        return counts @ np.where(ordered.any(axis=1), ordered.argmax(axis=1) + 1, len(order))

    return min(map(cost, permutations(range(len(columns))))) / len(items)


def calls(judged, items, columns, features, seed):
    rule = askless.Rule(askless.any_of(map(judged.check, columns)), features=features, seed=seed)
    assert list(rule.map(items)) == [any(item[column] for column in columns) for item in items]
    return sum(check.asked for check in rule.report().checks.values()) / len(items)


def rows(data):
    for name, size, columns in RULES:
        judged = read_judged(data, name, columns[0])
        items = judged.items[:size]
        others = random.Random(0).sample([item["text"] for item in items], len(items))
        items = [item | {"another's text": text} for item, text in zip(items, others, strict=True)]
        best, cells = best_fixed_cost(items, columns), []
        for features in ("text", "another's text"):
            shares = [calls(judged, items, columns, features, seed) / best for seed in SEEDS]
            cells.append(f"{statistics.mean(shares):.3f} ({max(shares):.3f})")
        yield [f"`{name}`", f"{best:.3f}", *cells]


if __name__ == "__main__":
    header = ["An `or` of six checks", "Best fixed order, calls", "With the text", "Useless text"]
    print_table(header, rows(data_folder(__doc__)))
