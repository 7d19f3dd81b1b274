"""The bitset objective and its histogram shortcut, against a plain walk over each row."""

import math

import numpy as np
import pytest

from askless.learn.rules.candidates import Candidates
from askless.learn.rules.drafts import HOLE, Gate, sites
from askless.learn.rules.objective import Objective
from askless.learn.rules.prices import Prices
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

    def ask(draft, row, read):
        if isinstance(draft, Gate):
            return (any if draft.is_or else all)(ask(part, row, read) for part in draft.parts)
        threshold: Threshold = candidates.thresholds[max(draft, ~draft)]
        read.add(threshold.column)
        value = table[threshold.column][row]
        missing = value == "" if isinstance(value, str) else math.isnan(value)
        return threshold(None, None if missing else value) != (draft < 0)

    def cost(draft):
        total = 0
        for row, label in enumerate(labels):
            total += (ask(draft, row, read := set()) != label) * (20 if label else 7)
            total += sum({"a": 1, "b": 2, "c": 3}[each] for each in read) + 4 * bool(read - {"a"})
        return total

    checks = range(-len(candidates.thresholds), len(candidates.thresholds))
    a, b, c, d, e = random.choice(checks, 5, replace=False).tolist()
    draft = Gate(True, (Gate(False, (a, Gate(True, (b, c)))), Gate(False, (d, e))))
    assert objective.score(draft).total == cost(draft)
    for _, site in sites(draft):
        best = objective.fill(site(HOLE), np.arange(3))
        assert cost(site(best)) == min(cost(site(check)) for check in checks)
