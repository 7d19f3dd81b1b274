"""`Router` when its actions change, when they do not, and between two real language models."""

import tempfile
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, print_table
from vowpalwabbit import Workspace

from askless.learn import Router

TABLES = ["pendigits", "satimage", "letter"]
SHUFFLES, TUNING_SHUFFLE = range(5), 99
BEFORE, AFTER, WINDOW = 20_000, 6_000, 200
# Each stretch has its rounds and the first action's chance of success. The other's is 70%.
CHANGES = {
    "Drops from 90% to 40%": [(BEFORE, 0.9), (AFTER, 0.4)],
    "Recovers from 40% to 90%": [(BEFORE, 0.9), (5_000, 0.4), (AFTER, 0.9)],
    "Improves from 50% to 90%": [(BEFORE, 0.5), (AFTER, 0.9)],
}
PRICES = [0.05, 0.125, 0.2]  # of the strong model, where a right answer is worth 1
EXPLORATIONS = ["--epsilon 0.02", "--cover 3 --nounif", "--squarecb --gamma_scale 10"]
EXPLORATIONS += ["--squarecb --gamma_scale 1000"]
RATES = ["-l 0.005", "-l 0.02", "-l 0.1", "-l 0.5"]
STEADY_RATES = ["-l 0.002 --power_t 0", "-l 0.01 --power_t 0", "-l 0.05 --power_t 0"]
LOSSES = ["", " --loss0 -1 --loss1 0"]


def read(folder, name):
    table = pd.read_csv(folder / "tables" / f"{name}.csv.gz")
    labels = pd.factorize(table.pop("label"), sort=True)[0]
    return table.to_numpy(float), labels


def shuffled(rows, labels, seed):
    order = np.random.default_rng(seed).permutation(len(labels))
    return rows[order], labels[order]


def as_text(rows):
    scores = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    return ["| " + " ".join(f"f{j}:{x:.4g}" for j, x in enumerate(row)) for row in scores]


def router(method, labels, seed=0, **options):
    return Router(range(labels.max() + 1), method=method, seed=seed, **options)


def grid(rates):
    return [f"{way} {rate}{losses}" for way, rate, losses in product(EXPLORATIONS, rates, LOSSES)]


@contextmanager
def wabbit(features, gains):
    """A function from a setting to Vowpal Wabbit's picks. It hears only of the action picked."""
    with tempfile.TemporaryDirectory() as folder:
        rows, picks = Path(folder) / "rows", Path(folder) / "picks"
        lines = zip(1 - gains, features, strict=True)
        rows.write_text("".join(f"1:{a} 2:{b} {text}\n" for (a, b), text in lines), "utf-8")

        def run(setting):
            common = f"--cbify 2 --cbify_cs --cb_explore_adf --data {rows} --cache --quiet"
            Workspace(f"{common} --predictions {picks} {setting}").finish()
            return np.loadtxt(picks, int) - 1

        yield run


def earned(gains, picks):
    return gains[np.arange(len(gains)), picks].mean()


def tuned(features, gains, settings):
    with wabbit(features, gains) as run:
        return max(settings, key=lambda setting: earned(gains, run(setting)))


def changing(stretches, seed):
    """Three features that say nothing, and each action's rewards."""
    rng = np.random.default_rng(seed)
    chances = np.vstack([np.tile([chance, 0.7], (rounds, 1)) for rounds, chance in stretches])
    return rng.normal(size=(len(chances), 3)), 1.0 * (rng.random(chances.shape) < chances)


def rounds_to_move(picks, best):
    """Rounds from the last change until 80% of the latest picks are of the best action."""
    moved = np.convolve(picks[-AFTER:] == best, np.ones(WINDOW), "valid") >= 0.8 * WINDOW
    return moved.argmax() + WINDOW if moved.any() else np.inf


def changes():
    def shown(rounds):
        return f"{rounds:,.0f}" if rounds <= AFTER else f"over {AFTER:,}"

    for name, stretches in CHANGES.items():
        rows, gains = changing(stretches, TUNING_SHUFFLE)
        setting = tuned(as_text(rows), gains, grid(["-l 0.5", *STEADY_RATES]))
        results = {}
        for seed in SHUFFLES:
            rows, gains = changing(stretches, seed)
            new = partial(Router, [0, 1], seed=seed)
            with wabbit(as_text(rows), gains) as run:
                picks = {
                    "The default": new().replay(rows, rewards=gains),
                    "`forget=False`": new(forget=False).replay(rows, rewards=gains),
                    f"VW, `{setting}`": run(setting),
                }
            for who, each in picks.items():
                rounds = rounds_to_move(each, best=int(stretches[-1][1] < 0.7))
                results.setdefault(who, []).append((rounds, earned(gains, each)))
        for who, runs in results.items():
            rounds, rewards = zip(*runs, strict=True)
            yield name, who, shown(np.median(rounds)), shown(max(rounds)), f"{np.mean(rewards):.3f}"


def steady(folder):
    for name in TABLES:
        table, errors = read(folder, name), {True: [], False: []}
        for seed, forget in product(SHUFFLES, errors):
            X, y = shuffled(*table, seed)
            errors[forget].append((router("auto", y, seed, forget=forget).replay(X, y) != y).mean())
        ours, without = np.mean(errors[True]), np.mean(errors[False])
        yield name, f"{ours:.2%}", f"{without:.2%}", f"{ours / without:.3f}×"


def models(folder):
    table = pd.read_csv(folder / "judged" / "route_mmlu" / "items.csv.gz")
    right = table[["mixtral_correct", "gpt4_correct"]].to_numpy(float)
    items = np.array(table[["text", "subject"]].to_dict("records"))
    words = table["text"].str.lower().str.findall(r"\w+").str.join(" ")
    subjects = "|s " + table["subject"]
    # The words may drown the subject, so Vowpal Wabbit also gets to leave them out.
    forms = {
        "with the words": (subjects + " |t " + words).to_numpy(),
        "subject only": subjects.to_numpy(),
    }
    for price in PRICES:
        gains, finalists = right - [0, price], {}
        for form, lines in forms.items():
            finalists[form] = tuned(*shuffled(lines, gains, TUNING_SHUFFLE), grid(RATES))
        ours, shares, theirs = [], [], {form: [] for form in forms}
        for seed in SHUFFLES:
            X, rewards = shuffled(items, right, seed)
            picks = Router([0, 1], costs=[0, price], seed=seed).replay(X, rewards=rewards)
            ours.append(earned(rewards - [0, price], picks))
            shares.append(picks.mean())
            for form, setting in finalists.items():
                with wabbit(*shuffled(forms[form], gains, seed)) as run:
                    theirs[form].append(earned(rewards - [0, price], run(setting)))
        form = max(theirs, key=lambda each: np.mean(theirs[each]))
        means = *gains.mean(axis=0), np.mean(ours), np.mean(theirs[form])
        best = f"`{finalists[form]}`, {form}"
        yield price, *(f"{mean:.4f}" for mean in means), f"{np.mean(shares):.0%}", best


def main():
    folder = data_folder(__doc__)
    print_table(
        ["The first action", "Router", "Rounds to move, median", "Most", "Mean reward"], changes()
    )
    print_table(["Table", "Wrong picks", "With `forget=False`", "Ratio"], steady(folder))
    header = ["GPT-4's price", "Always Mixtral", "Always GPT-4", "`Router`", "VW"]
    print_table([*header, "`Router`'s picks of GPT-4", "VW's best setting"], models(folder))


if __name__ == "__main__":
    main()
