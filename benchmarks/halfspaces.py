"""Fuzzy halfspaces against a tuned SVC: error on real tables, and time on 100,000 rows."""

import time

import numpy as np
import pandas as pd
from common import data_folder, print_table
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from askless.learn import FuzzyHalfspace

TRAINING_ROWS = 3_000
SHUFFLES = 3
MANY_ROWS = 100_000
TEST_ROWS = 20_000


def split(folder, name, seed):
    table = pd.read_csv(folder / "tables" / f"{name}.csv.gz")
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))]
    labels = table.pop("label").to_numpy()
    rows, cut = table.to_numpy(float), TRAINING_ROWS
    return (rows[:cut], labels[:cut]), (rows[cut:], labels[cut:])


def wedge(count, seed):
    """A halfspace on the sphere in ten dimensions, with a slice of its true rows flipped."""
    rows = np.random.default_rng(seed).normal(size=(count, 10))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows, (rows[:, 0] > 0) & (rows[:, 1] <= 0.2763)


def svc_search(width):
    """Cross-validates an SVC over a grid. Its `gamma` is in multiples of the usual 1/width."""
    grid = {
        "svc__C": [1, 10, 100],
        "svc__gamma": [each / width for each in (1 / 16, 1 / 4, 1, 4, 16)],
    }
    return GridSearchCV(make_pipeline(StandardScaler(), SVC(cache_size=2000)), grid, cv=3)


def measure(model, train, test):
    """The error in percent, and the CPU seconds to fit and to predict."""
    start = time.process_time()
    model.fit(*train)
    fitted = time.process_time()
    error = 100 * (1 - model.score(*test))
    return error, fitted - start, time.process_time() - fitted


def on_table(folder, name):
    runs = []
    for seed in range(SHUFFLES):
        train, test = split(folder, name, seed)
        models = FuzzyHalfspace(random_state=seed), svc_search(train[0].shape[1])
        runs.append([measure(model, train, test) for model in models])
    (ours, our_time, _), (theirs, their_time, _) = np.mean(runs, axis=0)
    verdict = "met" if ours <= theirs + 0.5 else "missed"
    errors = f"{ours:.2f}%", f"{theirs:.2f}%", f"{ours - theirs:+.2f}"
    return name, *errors, verdict, f"{our_time:.1f}", f"{their_time:.1f}"


def on_many_rows(name, draw):
    """The SVC is tuned on a sample, and that time is not charged. Ours is timed both ways."""
    rows, labels = draw(MANY_ROWS + TEST_ROWS, seed=0)
    train, test = (rows[:MANY_ROWS], labels[:MANY_ROWS]), (rows[MANY_ROWS:], labels[MANY_ROWS:])
    search = svc_search(rows.shape[1]).fit(rows[:TRAINING_ROWS], labels[:TRAINING_ROWS])
    peer = measure(clone(search.best_estimator_), train, test)
    tuning = FuzzyHalfspace("nystrom", random_state=0)
    results = {
        "SVC, tuned beforehand": peer,
        "Nyström, tuning included": measure(tuning, train, test),
    }
    given = clone(tuning).set_params(C=tuning.C_, gamma=tuning.gamma_)
    results["Nyström, tuned beforehand"] = measure(given, train, test)
    for learner, (error, fit, predict) in results.items():
        verdict = "met" if peer[1] >= 10 * fit and error <= peer[0] + 1 else "missed"
        figures = f"{error:.2f}%", f"{fit:.1f}", f"{predict:.2f}", f"{peer[1] / fit:.1f}×"
        yield name, learner, *figures, "" if learner.startswith("SVC") else verdict


def main():
    folder = data_folder(__doc__)
    print(
        f"Mean of {SHUFFLES} shuffles, with {TRAINING_ROWS:,} rows to train and the rest to test."
    )
    print("The target is at most 0.5 points above the SVC. Times are CPU seconds, with tuning.\n")
    print_table(
        ["Table", "FuzzyHalfspace", "Tuned SVC", "Points", "Target", "Our fit, s", "SVC's fit, s"],
        (on_table(folder, name) for name in ("spambase", "phoneme", "magic")),
    )
    print(f"On {MANY_ROWS:,} generated rows, the target is 10× the SVC's speed, within 1 point.\n")
    predicting = f"Predicting {TEST_ROWS:,} rows, s"
    print_table(
        ["Data", "Learner", "Error", "Fit, s", predicting, "Speed of fit", "Target"],
        on_many_rows("wedge", wedge),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
