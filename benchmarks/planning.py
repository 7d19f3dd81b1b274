"""How good and how quick offline planning is. Times are CPU seconds.

Usage: python benchmarks/planning.py DATA
"""

import multiprocessing
import resource
import sys
import time

import numpy as np
from common import BEST_KNOWN, data_folder, print_table

import askless
from askless.logic.expression import Atom
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.methods.greedy import greedy
from askless.planning.plans import Order
from askless.planning.problem import Problem
from askless.stats.sample import Sample


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def outcomes(items, checks, most):
    """Correlated outcomes and costs: each kind of item has its own rates, of up to `most`."""
    random = np.random.default_rng(0)
    rates = (most * random.random((16, checks)) ** 3).astype(np.float32)
    costs = random.uniform(1, 10, checks)
    blocks = [
        random.random((10_000, checks), np.float32) < rates[random.integers(16, size=10_000)]
        for _ in range(items // 10_000)
    ]
    return np.vstack(blocks), costs


def numpy_greedy(matrix, costs):
    """The plain way: count over the open rows, pick, and drop the rows that were settled."""
    waiting, order = np.ones(len(costs), bool), []
    while waiting.any():
        counts = matrix.sum(axis=0) * waiting
        if not counts.any():
            return order + sorted(np.flatnonzero(waiting).tolist(), key=costs.__getitem__)
        order.append(int(np.argmax(counts / costs)))
        waiting[order[-1]] = False
        matrix = matrix[~matrix[:, order[-1]]]
    return order


def traces(data):
    for folder in sorted((data / "traces").iterdir()):
        plan, seconds = timed(askless.plan, folder)
        # The figure for drift lets the order change, so no one order is held to it.
        best = None if folder.name == "drift" else BEST_KNOWN.get(folder.name)
        yield [
            folder.name,
            plan.method,
            f"{plan.expected_cost:.6g}",
            f"{plan.expected_cost / best:.5f}" if best else "-",
            f"{plan.lower_bound:.6g}",
            f"{seconds:.2f}",
        ]


def greedy_speed(items, most, checks=200):
    matrix, costs = outcomes(items, checks, most)
    formula = Formula(askless.any_of(Atom(f"c{check}") for check in range(checks)))
    sample, packing = timed(Sample.of, matrix.view(np.uint8) * np.uint8(2))
    problem = Problem(formula, Costs(costs.tolist(), [0] * checks), sample)
    order, seconds = timed(greedy, problem)
    plain, plain_seconds = timed(numpy_greedy, matrix, costs)
    assert np.isclose(problem.cost(Order(tuple(order))), problem.cost(Order(tuple(plain))))
    return [
        f"{items:,}",
        f"{1 - matrix.any(axis=1).mean():.1%}",
        f"{plain_seconds:.2f}",
        f"{seconds:.3f}",
        f"{packing:.3f}",
        f"{plain_seconds / seconds:.0f}×",
        f"{plain_seconds / (seconds + packing):.0f}×",
    ]


def best_order(items=100_000, checks=20):
    matrix, costs = outcomes(items, checks, most=0.5)
    names = [f"c{check}" for check in range(checks)]
    log, prices = dict(zip(names, matrix.T, strict=True)), dict(zip(names, costs, strict=True))
    plan, seconds = timed(askless.plan, " or ".join(names), costs=prices, log=log)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return [f"{items:,} × {checks}", plan.guarantee, f"{seconds:.2f}", f"{megabytes:.0f}"]


if __name__ == "__main__":
    data = data_folder(__doc__)
    # First, and in a process of its own, so that the peak memory is this plan's alone.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print_table(["clause", "guarantee", "seconds", "peak MB"], [pool.apply(best_order)])
    header = ["trace", "method", "planned cost", "over best known", "lower bound", "seconds"]
    print_table(header, traces(data))
    header = ["items", "never settled", "NumPy", "greedy", "packing", "faster", "with packing"]
    cases = [(250_000, 0.04), (500_000, 0.04), (1_000_000, 0.04), (1_000_000, 0.4)]
    print_table(header, (greedy_speed(*case) for case in cases))
