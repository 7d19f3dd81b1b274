"""What a method's plans cost on items that it has not seen, by cross-validation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from askless.planning.inputs.distribution import Distribution
from askless.planning.inputs.trace import Trace
from askless.planning.methods.registry import Solution

FOLDS = 5
MAX_ITEMS = 5_000


class HeldOut(NamedTuple):
    order_cost: float
    tree_cost: float
    """A fold that gets no tree counts with its order."""


def cross_validate(log: Trace, planner: Callable[[Distribution], Solution]) -> HeldOut | None:
    """Mean held-out costs, or None if the log is large, or has blanks or fractional weights."""
    counts = np.ones(len(log.table)) if log.weights is None else log.weights
    if log.blanks or (counts % 1).any() or not 2 <= counts.sum() <= MAX_ITEMS:
        return None
    items = np.repeat(log.table, counts.astype(np.intp), axis=0)
    folds = np.random.default_rng(0).permutation(len(items)) % FOLDS
    order_cost = tree_cost = 0.0
    for fold in range(min(FOLDS, len(items))):
        held = folds == fold
        solution = planner(Distribution(Trace(log.rule, items[~held])))
        unseen, share = Trace(log.rule, items[held]).problem, float(held.mean())
        order_cost += share * unseen.cost(solution.order)
        tree_cost += share * unseen.cost(solution.tree or solution.order)
    return HeldOut(order_cost, tree_cost)
