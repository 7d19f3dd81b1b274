"""RuleClassifier beside a tuned tree, RIPPER and LightGBM's cost-efficient boosting.

For each price of a mistake, a peer gets the setting with the least fees plus mistakes in
cross-validation on the training rows. RuleClassifier keeps its defaults. Every learner pays for
the distinct columns that it reads on a row, and for each shared fee once.

The peers come from the `benchmarks` dependency group.
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import data_folder, print_table
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

from askless.learn import RuleClassifier
from askless.learn.rules.prices import Prices

ERROR_COSTS = {
    "thyroid": [1000],
    "heart": [100, 300, 1000, 3000],
    "spambase": [20, 60, 200, 1000],
    "tic-tac-toe": [1000],
    "mushroom": [1000],
}
TRAINING_ROWS = {"thyroid": 3772, "spambase": 3000, "tic-tac-toe": 640, "mushroom": 3000}


class Task:
    """A table, its prices and its splits. `heart` is small, so each third is tested in turn."""

    def __init__(self, folder, name):
        priced = folder / "priced" / name
        self.costs = priced / "costs.csv" if priced.exists() else None
        table = pd.read_csv(priced / "data.csv" if self.costs else folder / f"tables/{name}.csv.gz")
        labels = table.pop("label")
        self.X = table
        self.y = np.asarray(labels != 3 if name == "thyroid" else labels == labels.max())
        self.prices = Prices(self.costs, list(table))
        rows = np.arange(len(table))
        if name == "heart":
            self.splits = self.folds(rows)
        else:
            order = rows if name == "thyroid" else np.random.default_rng(0).permutation(rows)
            self.splits = [np.split(order, [TRAINING_ROWS[name]])]

        dummies = pd.get_dummies(table, prefix_sep="=")
        self.encoded = dummies.to_numpy(float)
        self.sources = [column.split("=")[0] for column in dummies]
        self.needs = np.array(
            [[each in self.prices.with_needs([c]) for each in self.prices.of] for c in self.sources]
        )
        self.price_of = np.array([price.cost for price in self.prices.of.values()])

    def folds(self, rows):
        splitter = StratifiedKFold(3, shuffle=True, random_state=0)
        return [(rows[a], rows[b]) for a, b in splitter.split(rows, self.y[rows])]

    def measure(self, test, answers, read):
        """Error and mean fees, given which encoded columns were read on each row."""
        return np.mean(answers != self.y[test]), np.mean((read @ self.needs) @ self.price_of)


def tree(task, train, test, depth, alpha, dearest):
    # A tree is blind to prices, so it may also be kept from the dear columns.
    columns = np.flatnonzero(task.needs @ task.price_of <= dearest)
    X = task.encoded[:, columns]
    model = DecisionTreeClassifier(max_depth=depth, ccp_alpha=alpha, random_state=0)
    model.fit(X[train], task.y[train])
    tests = model.tree_.feature[:, None] == np.arange(len(columns))
    read = np.zeros((len(test), len(task.sources)), bool)
    read[:, columns] = model.decision_path(X[test]) @ tests.astype(int) > 0
    return task.measure(test, model.predict(X[test]), read)


def ripper(task, train, test, positive, rules, bins, dearest):
    columns = np.flatnonzero(task.needs @ task.price_of <= dearest)
    X = task.X[list(dict.fromkeys(task.sources[at] for at in columns))]
    X = X.fillna(X.iloc[train].median(numeric_only=True))
    model = RIPPER(max_rules=rules, n_discretize_bins=bins, random_state=0)
    model.fit(X.iloc[train], task.y[train] == positive, pos_class=True)
    binned = X.iloc[test].reset_index(drop=True)
    binned = model.bin_transformer_.transform(binned) if model.bin_transformer_ else binned
    read = np.zeros((len(test), len(task.sources)), bool)
    covered = np.zeros(len(test), bool)
    for rule in model.ruleset_.rules:
        alive = ~covered
        for condition in rule.conds:
            read[alive, task.sources.index(condition.feature)] = True
            alive &= np.asarray(binned[condition.feature] == condition.val)
        covered |= alive
    assert list(covered) == model.predict(X.iloc[test])
    return task.measure(test, covered == positive, read)


def boosting(task, train, test, trees, leaves, tradeoff):
    model = LGBMClassifier(
        n_estimators=trees,
        num_leaves=leaves,
        learning_rate=max(0.1, 3 / trees),
        cegb_tradeoff=tradeoff,
        cegb_penalty_feature_lazy=list(task.needs @ task.price_of),
        n_jobs=1,
        verbose=-1,
    ).fit(task.encoded[train], task.y[train])
    read = np.zeros((len(test), len(task.sources)), bool)
    reached = model.predict(task.encoded[test], pred_leaf=True).reshape(len(test), -1)
    for each, leaf_of_row in zip(model.booster_.dump_model()["tree_info"], reached.T, strict=True):
        paths = np.zeros((leaves, len(task.sources)), bool)
        for leaf, columns in paths_in(each["tree_structure"]):
            paths[leaf, columns] = True
        read |= paths[leaf_of_row]
    return task.measure(test, model.predict(task.encoded[test]), read)


def paths_in(node, above=()):
    if "split_feature" not in node:
        yield node.get("leaf_index", 0), list(above)
        return
    for side in ("left_child", "right_child"):
        yield from paths_in(node[side], (*above, node["split_feature"]))


def peers(task):
    limits = [1, 20, np.inf] if task.costs else [np.inf]
    bins = [10, 40] if task.costs else [10]  # More would take RIPPER many minutes on spambase.
    return {
        tree: list(product([1, 2, 3, 4, 5, 6, 8, None], [0, 0.001, 0.003, 0.01], limits)),
        ripper: list(product([True, False], [2, None], bins, limits[::2])),
        boosting: list(product([10, 100], [4, 31], [1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1])),
    }


def tuned(task, learner, settings, error_costs):
    """Error and fees at each price, as means over the task's splits."""
    results = []
    for train, test in task.splits:
        folds = task.folds(train)
        held_out = np.mean(
            [[learner(task, *fold, *each) for each in settings] for fold in folds], 0
        )
        chosen = [settings[np.argmin(held_out @ [price, 1])] for price in error_costs]
        tested = {each: learner(task, train, test, *each) for each in set(chosen)}
        results.append([tested[each] for each in chosen])
    return np.mean(results, axis=0)


def ours(task, price):
    """Error, fees and checks, as means over the splits. One split is given three seeds."""
    results = []
    for seed, (train, test) in enumerate((task.splits * 3)[:3]):
        model = RuleClassifier(task.costs, price, random_state=seed)
        model.fit(task.X.iloc[train], task.y[train])
        X, y = task.X.iloc[test], task.y[test]
        results.append((1 - model.score(X, y), model.fees(X).mean(), model.rule_.expression.size))
    return np.mean(results, axis=0)


def comparison(folder):
    for name, error_costs in ERROR_COSTS.items():
        task = Task(folder, name)
        others = [tuned(task, *peer, error_costs) for peer in peers(task).items()]
        for price, *results in zip(error_costs, *others, strict=True):
            *own, checks = ours(task, price)
            cells = (f"{f + price * e:.1f} ({e:.2%}, {f:.1f})" for e, f in (own, *results))
            yield name, price, f"{checks:.0f}", *cells


if __name__ == "__main__":
    folder = data_folder(__doc__)
    warnings.filterwarnings("ignore", module="wittgenstein")
    print("Fees plus mistakes for a test row (error, fees):\n")
    header = ["Table", "Price of a mistake", "Checks", "askless", "Tree", "RIPPER", "LightGBM"]
    print_table(header, comparison(folder))
