"""The three curves of Shalev-Shwartz's "Trading time for data", as arguments for `tradeoff`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from askless.learn.dnf.bits import Bools
from askless.learn.dnf.estimator import ThreeTermDNF
from askless.learn.halfspace.estimator import FuzzyHalfspace
from askless.learn.routing.router import Router
from askless.learn.routing.synthetic import separable

Arguments = dict[str, Any]


def three_terms(rows: int, variables: int, seed: int) -> tuple[Bools, Bools]:
    """Uniform bits, labelled by three disjoint terms of three literals. A seed has one target."""
    rng = np.random.default_rng(seed)
    columns, signs = rng.choice(variables, (3, 3), replace=False), rng.random((3, 3)) < 0.5
    bits = rng.random((rows, variables)) < 0.5
    return bits, np.asarray((bits[:, columns] == signs).all(axis=2).any(axis=1))


def _dnf(seed: int) -> Arguments:
    X, y = three_terms(4_400, 200, seed)
    learners = {method: ThreeTermDNF(method) for method in ("exact", "cnf", "halfspace")}
    sizes = [100, 150, 200, 300, 400, 600, 800, 1_600, 3_200]
    return {"X": X, "y": y, "learners": learners, "sizes": sizes, "target_error": 0.02}


def _bandit(seed: int) -> Arguments:
    X, y = separable(60_000, np.random.default_rng(seed).normal(size=(3, 3)), 0.2, seed)
    learners = {
        "halving": Router(range(3), method="halving", levels=5, seed=seed),
        "banditron": Router(range(3), method="banditron", standardize=False, seed=seed),
    }
    sizes = [100 << step for step in range(10)]
    return {"X": X, "y": y, "learners": learners, "sizes": sizes, "target_error": 0.05}


def _halfspace(seed: int) -> Arguments:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8_000, 10))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    y = (X[:, 0] > 0) ^ (rng.random(len(X)) < 0.1)
    learners = {
        "covering": FuzzyHalfspace("covering", draws=100, standardize=False),
        "kernel": FuzzyHalfspace("kernel", base="linear", loss="absolute", standardize=False),
        "logistic": "logistic",
    }
    sizes = [50 << step for step in range(6)]
    return {"X": X, "y": y, "learners": learners, "sizes": sizes, "target_error": 0.17}


CURVES: dict[str, Callable[[int], Arguments]] = {
    "dnf": _dnf,
    "bandit": _bandit,
    "halfspace": _halfspace,
}
