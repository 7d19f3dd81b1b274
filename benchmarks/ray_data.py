"""Ray with two workers against one, and its cost against one process's, on CPU-heavy checks."""

import statistics
import time

import numpy as np
from common import print_table
from local_ray import local_ray

import askless

ROWS = 10_000
REPEATS = 2
# Costs and pass rates. Cheapest-first pays 2.2×, so each worker has an order to learn.
CHECKS = [(1, 0.99), (2, 0.97), (3, 0.9), (4, 0.6), (5, 0.05)]
LOOPS = 2000  # for each unit of cost


def heavy(name, cost, rate):
    def function(row):
        sum(step * step for step in range(cost * LOOPS))
        return row[name] < rate

    return askless.check(function, name=name, cost=cost)


def new_rule():
    return askless.Rule(askless.all_of(heavy(f"c{n}", *each) for n, each in enumerate(CHECKS)))


def timed(dataset, workers):
    """Seconds, cost and kept rows for a cold rule."""
    from askless.integrations.ray import filter_dataset

    rule, started = new_rule(), time.perf_counter()
    kept = filter_dataset(rule, dataset, workers=workers).count()
    return time.perf_counter() - started, rule.report().spent, kept


def rows():
    import pyarrow as pa
    import ray

    random = np.random.default_rng(0)
    table = pa.table({f"c{n}": random.random(ROWS) for n in range(len(CHECKS))})
    alone, started = new_rule(), time.perf_counter()
    right = sum(alone.map(table.to_pylist()))
    yield ["One process", f"{time.perf_counter() - started:.1f} s", "", "", "1.000×"]

    whole, tiny = ray.data.from_arrow(table), ray.data.from_arrow(table.slice(0, 2))
    timed(tiny, 2)  # Ray starts its own actors on first use.
    seconds = {}
    for workers in (1, 2):
        # Start-up is the time of a job that gives each worker next to nothing to do.
        start_up = min(timed(tiny, workers)[0] for _ in range(REPEATS))
        times, costs, kept = zip(*(timed(whole, workers) for _ in range(REPEATS)), strict=True)
        assert set(kept) == {right}
        seconds[workers] = min(times) - start_up
        yield [
            f"Ray, {workers} worker{'s' * (workers > 1)}",
            f"{seconds[workers]:.1f} s",
            f"{start_up:.1f} s",
            f"{seconds[1] / seconds[workers]:.2f}×",
            f"{statistics.mean(costs) / alone.report().spent:.3f}×",
        ]


if __name__ == "__main__":
    header = ["Run", "Time", "Start-up, aside", "Speed-up (target 1.6×)", "Cost (target 1.03×)"]
    with local_ray():
        print_table(header, list(rows()))
