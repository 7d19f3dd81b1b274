"""The trade of rows for time in learning a 3-term DNF.

Rows are uniform bits, and each target has three disjoint terms of three literals.
"""

import argparse
import time
import warnings

import numpy as np
from common import print_table
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from askless import InputError
from askless.learn import ThreeTermDNF
from askless.learn.tradeoffs.talk import three_terms

TEST_ROWS = 5_000
LEARNERS = [
    ("exact", 200),
    ("exact", 800),
    ("cnf", 200),
    ("cnf", 800),
    ("halfspace", 3_200),
    ("scikit-learn tree", 800),
]


def draw(variables, rows, seed):
    """Training and test rows. A seed has one target, whatever the number of rows."""
    bits, labels = three_terms(TEST_ROWS + rows, variables, seed)
    return (bits[TEST_ROWS:], labels[TEST_ROWS:]), (bits[:TEST_ROWS], labels[:TEST_ROWS])


def run(name, variables, rows, seed):
    """The error, the CPU seconds to fit and to predict, and whether the search ran out."""
    train, test = draw(variables, rows, seed)
    model = DecisionTreeClassifier(random_state=0) if "tree" in name else ThreeTermDNF(name)
    start = time.process_time()
    model.fit(*train)
    fitted = time.process_time()
    error = 1 - model.score(*test)
    ran_out = getattr(model, "status_", "") == "ran out"
    return error, fitted - start, time.process_time() - fitted, ran_out


def summarise(name, variables, rows, targets):
    try:
        runs = [run(name, variables, rows, seed) for seed in range(targets)]
    except InputError:
        return variables, name, f"{rows:,}", "refuses so few rows", *[""] * 4
    errors, fits, predictions, ran_out = np.array(runs).T
    return (
        variables,
        name,
        f"{rows:,}",
        f"{errors.mean():.1%}",
        f"{1000 * np.median(fits):,.1f}",
        f"{1000 * fits.min():,.1f} to {1000 * fits.max():,.1f}",
        f"{1000 * np.median(predictions):,.1f}",
        f"{ran_out.sum():.0f}/{targets}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=9)
    targets = parser.parse_args().targets
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in ("exact", "cnf"):  # compile the kernels before timing them
        run(name, 9, 100, seed=0)
    print_table(
        [
            "Variables",
            "Learner",
            "Rows",
            "Mean error",
            "Median fit, ms",
            "Range",
            f"Predicting {TEST_ROWS:,} rows, ms",
            "Ran out",
        ],
        (
            summarise(name, variables, rows, targets)
            for variables in (30, 100, 300)
            for name, rows in LEARNERS
            if (variables, name, rows) != (300, "exact", 800)  # this would take minutes alone
        ),
    )


if __name__ == "__main__":
    main()
