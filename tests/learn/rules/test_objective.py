"""The bitset objective and its histogram shortcut, against a plain walk over each row."""

import math

import numpy as np
import pytest

from askless.learn.rules.candidates import Candidates
from askless.learn.rules.objective import Objective
from askless.learn.rules.prices import Prices
from askless.learn.rules.trees import HOLE, Junction, subtrees
from askless.runtime.thresholds import Threshold

COSTS = {"a": 1, "b": (2, "fee"), "c": (3, "fee"), "fee": 4}


@pytest.mark.parametrize("seed", range(6))
def test_scores_and_best_fills_match_brute_force(seed):
    random = np.random.default_rng(seed)
    table = {
        "a": random.choice([0, 1, 2, np.nan], 30),
        "b": random.integers(0, 4, 30) / 2,
        "c": random.choice(["x", "y", ""], 30).astype(object),
    }
    labels, candidates = random.random(30) < 0.5, Candidates(table)
    objective = Objective(candidates, labels, Prices(COSTS, list(table)), (7, 20), simplicity=0)

    def ask(tree, row, read):
        if isinstance(tree, Junction):
            return (any if tree.is_or else all)(ask(part, row, read) for part in tree.parts)
        threshold: Threshold = candidates.thresholds[max(tree, ~tree)]
        read.add(threshold.column)
        value = table[threshold.column][row]
        missing = value == "" if isinstance(value, str) else math.isnan(value)
        return threshold(None, None if missing else value) != (tree < 0)

    def cost(tree):
        total = 0
        for row, label in enumerate(labels):
            total += (ask(tree, row, read := set()) != label) * (20 if label else 7)
            total += sum({"a": 1, "b": 2, "c": 3}[each] for each in read) + 4 * bool(read - {"a"})
        return total

    checks = range(-len(candidates.thresholds), len(candidates.thresholds))
    a, b, c, d, e = random.choice(checks, 5, replace=False).tolist()
    tree = Junction(True, (Junction(False, (a, Junction(True, (b, c)))), Junction(False, (d, e))))
    assert objective.score(tree).total == cost(tree)
    for _, replace in subtrees(tree):
        best = objective.fill(replace(HOLE), np.arange(3))
        assert cost(replace(best)) == min(cost(replace(check)) for check in checks)
