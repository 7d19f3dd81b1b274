"""The error of fuzzy halfspaces on real tables, against a tuned SVC."""

import numpy as np
import pandas as pd
from common import data_folder, print_table
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from askless.learn import FuzzyHalfspace

TRAINING_ROWS = 3_000
SHUFFLES = 3


def split(folder, name, seed):
    table = pd.read_csv(folder / "tables" / f"{name}.csv.gz")
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))]
    labels = table.pop("label").to_numpy()
    rows, cut = table.to_numpy(float), TRAINING_ROWS
    return (rows[:cut], labels[:cut]), (rows[cut:], labels[cut:])


def svc_search(width):
    """Cross-validates an SVC over a grid. Its `gamma` is in multiples of the usual 1/width."""
    grid = {
        "svc__C": [1, 10, 100],
        "svc__gamma": [each / width for each in (1 / 16, 1 / 4, 1, 4, 16)],
    }
    return GridSearchCV(make_pipeline(StandardScaler(), SVC(cache_size=2000)), grid, cv=3)


def on_table(folder, name):
    errors = []
    for seed in range(SHUFFLES):
        train, test = split(folder, name, seed)
        models = FuzzyHalfspace(random_state=seed), svc_search(train[0].shape[1])
        errors.append([1 - model.fit(*train).score(*test) for model in models])
    return name, *(f"{error:.2%}" for error in np.mean(errors, axis=0))


def main():
    folder = data_folder(__doc__)
    print_table(
        ["Table", "FuzzyHalfspace", "Tuned SVC"],
        (on_table(folder, name) for name in ("spambase", "phoneme", "magic")),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
