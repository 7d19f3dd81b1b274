"""Calls to join two shops' products, beside BARGAIN, and the time for two long lists."""

import random
import time

import numpy as np
import pandas as pd
from BARGAIN import BARGAIN_PR
from bargain_peer import Judge, Scores
from common import data_folder, print_table
from judged import SEEDS
from large_table import peak_megabytes

import askless
from askless.tables.joins.candidates import Candidates
from askless.tables.joins.similarity import Similarity
from askless.tables.joins.vectors import views_of

LIMITS = {"min_recall": 0.9, "min_precision": 0.9}


def read(data, seed):
    """A quarter of the right side is removed, so that not every row has a match."""
    folder = data / "pairs" / "abt_buy"
    left, right = (pd.read_csv(folder / f"{side}.csv.gz") for side in ("left", "right"))
    right = right.sample(frac=0.75, random_state=seed)
    matches = pd.read_csv(folder / "matches.csv")
    matches = matches[matches.right_id.isin(right.id)]
    return (
        left.to_dict("records"),
        right.to_dict("records"),
        {*matches.itertuples(index=False, name=None)},
    )


def new_rule(matches, seed):
    same = askless.check(
        lambda p: (p["left"]["id"], p["right"]["id"]) in matches, name="same", cost=1
    )
    return askless.Rule(same, seed=seed, **LIMITS)


def shares(found, matches):
    return len(found & matches) / len(matches), len(found & matches) / len(found)


def ours(left, right, matches, seed):
    rule = new_rule(matches, seed)
    found = {(a["id"], b["id"]) for a, b in rule.join(left, right, on="text")}
    return rule.report().checks["same"].asked, *shares(found, matches)


def theirs(left, right, matches, seed):
    """It gets askless's first candidates, and the best in hindsight of its similarities."""
    rows = left + right
    similarity = Similarity(views_of([row["text"] for row in rows], "text"))
    keys = Candidates(similarity, (range(len(left)), range(len(left), len(rows)))).keys
    ends = np.divmod(keys, len(rows))
    pairs = [(rows[a]["id"], rows[b]["id"]) for a, b in zip(*ends, strict=True)]
    exact, views = np.array([pair in matches for pair in pairs], int), similarity.between(*ends)

    def run(scores):
        judge, proxy = Judge(exact, 0), Scores(np.ones(len(exact), int), scores)
        kept = BARGAIN_PR(proxy, judge, 0.05, 0.9, verbose=False, seed=seed).process(
            np.arange(len(exact))
        )
        return len(judge.asked), *shares({pairs[at] for at in kept}, matches)

    return min(map(run, [*views.T, views.mean(axis=1)]))


def long_lists(products, size=100_000):
    """Names made of real products' words, of which the second list drops and swaps some."""
    draw, words = random.Random(0), " ".join(row["text"] for row in products).split()
    names = [[*draw.choices(words, k=9), f"{draw.getrandbits(28):x}"] for _ in range(size * 5 // 4)]
    left = [{"id": at, "text": " ".join(names[at])} for at in range(size)]
    right = [
        {"id": at, "text": " ".join(draw.sample(names[at], 7))}
        for at in range(size // 4, len(names))
    ]
    matches, start = {(at, at) for at in range(size // 4, size)}, time.process_time()
    calls, recall, precision = ours(left, right, matches, 0)
    return (
        f"Two generated lists of {size:,} took {time.process_time() - start:.0f} s and "
        f"{peak_megabytes():,.0f} MB, for {calls:,} calls, with recall {recall:.1%} and "
        f"precision {precision:.1%}."
    )


if __name__ == "__main__":
    folder = data_folder(__doc__)
    table = []
    for name, method in ("askless", ours), ("`BARGAIN_PR`", theirs):
        calls, recall, precision = zip(*(method(*read(folder, s), s) for s in SEEDS), strict=True)
        figures = (
            f"{np.mean(calls):,.0f} ({max(calls):,})",
            f"{min(recall):.1%}",
            f"{min(precision):.1%}",
        )
        table.append([name, *figures])
    print_table(["Method", "Calls", "Lowest recall", "Lowest precision"], table)
    print(long_lists(read(folder, 0)[0]))
