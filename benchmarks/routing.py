"""`Router` beside Vowpal Wabbit: progressive error, and rounds a second."""

import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, print_table
from vowpalwabbit import Workspace

from askless.learn import Router
from askless.learn.routing.synthetic import synsep

TABLES = ["pendigits", "satimage", "letter"]
SHUFFLES, TUNING_SHUFFLE = range(5), 99
EXPLORATIONS = [
    "--epsilon 0.05",
    "--bag 5",
    "--cover 3 --nounif",
    "--squarecb --gamma_scale 100",
    "--squarecb --gamma_scale 1000",
]
SETTINGS = [
    f"{exploration} -l {rate}{losses}"
    for exploration, rate, losses in product(
        EXPLORATIONS, [0.1, 0.5, 2], ["", " --loss0 -1 --loss1 0"]
    )
]
OURS = ["auto", "linear", "diagonal", "banditron", "perceptron"]
FINALISTS = 4
LONG = 100_000


def read(folder, name):
    table = pd.read_csv(folder / "tables" / f"{name}.csv.gz")
    labels = pd.factorize(table.pop("label"), sort=True)[0]
    return table.to_numpy(float), labels


def shuffled(rows, labels, seed):
    order = np.random.default_rng(seed).permutation(len(labels))
    return rows[order], labels[order]


def z_scores(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def prepared(rows):
    """For the bulk path, the router gets what Vowpal Wabbit has: z-scores and a constant."""
    return np.ascontiguousarray(np.column_stack([z_scores(rows), np.ones(len(rows))]))


def as_text(rows):
    scores = z_scores(rows)
    return ["| " + " ".join(f"f{j}:{x:.4g}" for j, x in enumerate(row)) for row in scores]


def wabbit(rows, labels, settings):
    """Its error and rounds a second under each setting, reading from its own binary cache."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows"
        lines = zip(labels + 1, as_text(rows), strict=True)
        file.write_text("".join(f"{label} {features}\n" for label, features in lines))
        common = f"--cbify {labels.max() + 1} --data {file} --cache --quiet"
        Workspace(common).finish()
        for setting in settings:
            start = time.perf_counter()
            run = Workspace(f"{common} {setting}")
            rate = len(labels) / (time.perf_counter() - start)
            assert run.get_weighted_examples() == len(labels)
            yield run.get_sum_loss() / len(labels) + ("--loss0" in setting), rate
            run.finish()


def router(method, labels, seed=0, **options):
    return Router(range(labels.max() + 1), method=method, seed=seed, **options)


def errors(name, rows, labels):
    adf = [f"--cb_explore_adf {setting}" for setting in SETTINGS]
    ranked = sorted(zip(wabbit(*shuffled(rows, labels, TUNING_SHUFFLE), adf), adf, strict=True))
    finalists = [setting for _, setting in ranked[:FINALISTS]]
    runs = []
    for seed in SHUFFLES:
        X, y = shuffled(rows, labels, seed)
        ours = [(router(method, y, seed).replay(X, y) != y).mean() for method in OURS]
        runs.append([*ours, *(error for error, _ in wabbit(X, y, finalists))])
    means = np.mean(runs, axis=0)
    return name, *(f"{mean:.1%}" for mean in [*means[: len(OURS)], means[len(OURS) :].min()])


def best_rate(run, rounds):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return rounds / min(times)


def in_bulk(rows, labels):
    X, y = np.resize(rows, (LONG, rows.shape[1])), np.resize(labels, LONG)
    fastest = ["--epsilon 0.05", "--cb_explore_adf --epsilon 0.05"] * 2
    theirs = max(rate for _, rate in wabbit(X, y, fastest))
    X = prepared(X)
    for method in "banditron", "linear":
        rate = best_rate(lambda m=method: router(m, y, standardize=False).replay(X, y), LONG)
        yield method, rate, theirs


def from_python(rows, labels):
    texts, listed = as_text(rows), labels.tolist()

    def theirs():
        run = Workspace(f"--cb_explore {labels.max() + 1} --quiet")
        for text, label in zip(texts, listed, strict=True):
            chances = run.predict(text)
            action = chances.index(max(chances))  # Drawing one would only slow it down.
            run.learn(f"{action + 1}:{int(action != label)}:{chances[action]} {text}")
        run.finish()

    def ours(method):
        learner = router(method, labels)
        for x, label in zip(rows, listed, strict=True):
            choice = learner.choose(x)
            learner.learn(x, choice, choice.action == label)

    their_rate = best_rate(theirs, len(rows))
    for method in "banditron", "linear", "diagonal":
        yield method, best_rate(lambda m=method: ours(m), len(rows)), their_rate
    yield "auto", best_rate(lambda: ours("auto"), len(rows)), their_rate


def speeds(tables):
    for path, (name, (rows, labels)) in product([in_bulk, from_python], tables.items()):
        for method, ours, theirs in path(*shuffled(rows, labels, 0)):
            rates = (f"{rate / 1000:,.0f}" for rate in (ours, theirs))
            how = "`replay`" if path is in_bulk else "`choose`, `learn`"
            yield how, name, f"`{method}`", *rates, f"{ours / theirs:.1f}×"


def synthetic():
    for name, noise, gamma, published in ("SynSep", 0, 0.014, 1.7), ("SynNonSep", 0.05, 0.006, 12):
        X, y = synsep(1_000_000, noise)
        routers = [
            router("banditron", y, exploration=gamma, standardize=False),
            router("perceptron", y, standardize=False),
            router("auto", y),
        ]
        wrong = (f"{(each.replay(X, y) != y).mean():.2%}" for each in routers)
        yield name, gamma, f"about {published}%", *wrong


def main():
    folder = data_folder(__doc__)
    tables = {name: read(folder, name) for name in TABLES}
    print_table(
        ["Table", *(f"`{m}`" for m in OURS), "VW"],
        (errors(name, *table) for name, table in tables.items()),
    )
    print_table(
        ["Path", "Table", "Method", "Thousand rounds a second", "VW", "Ratio"],
        speeds(tables),
    )
    print_table(
        ["A million rows of", "γ", "Published", "`banditron`", "`perceptron`", "`auto`"],
        synthetic(),
    )


if __name__ == "__main__":
    main()
