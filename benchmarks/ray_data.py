"""Ray with two workers against one, and its cost against one process's, on CPU-heavy checks."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table
from local_ray import local_ray

import askless

ROWS = 10_000
REPEATS = 2
# Costs and pass rates. Cheapest-first pays 2.2×, so each worker has an order to learn.
CHECKS = [(1, 0.99), (2, 0.97), (3, 0.9), (4, 0.6), (5, 0.05)]
LOOPS = 2000  # for each unit of cost


def heavy(name, cost, rate, first_call):
    def function(row):
        if row["id"] == 0 and not first_call.exists():
            first_call.write_text(str(time.time()))
        sum(step * step for step in range(cost * LOOPS))
        return row[name] < rate

    return askless.check(function, name=name, cost=cost)


def timed(count_kept):
    """Seconds from the first call of a check, seconds before it, cost, and kept rows."""
    with tempfile.TemporaryDirectory() as folder:
        first_call = Path(folder, "first call")
        checks = (heavy(f"c{n}", *each, first_call) for n, each in enumerate(CHECKS))
        rule, called = askless.Rule(askless.all_of(checks)), time.time()
        kept = count_kept(rule)
        started = float(first_call.read_text())
        return time.time() - started, started - called, rule.report().spent, kept


def rows():
    import pyarrow as pa
    import ray

    from askless.integrations.ray import filter_dataset

    random = np.random.default_rng(0)
    columns = {f"c{n}": random.random(ROWS) for n in range(len(CHECKS))}
    table = pa.table({"id": np.arange(ROWS), **columns})
    alone, _, cost_alone, right = timed(lambda rule: sum(rule.map(table.to_pylist())))
    yield ["One process", f"{alone:.1f} s", "", "", "1.000×"]

    dataset, runs = ray.data.from_arrow(table), {1: [], 2: []}
    for workers in [*runs] * REPEATS:
        run = timed(lambda rule, n=workers: filter_dataset(rule, dataset, workers=n).count())
        runs[workers].append(run)
    for workers, results in runs.items():
        times, start_ups, costs, kept = zip(*results, strict=True)
        assert set(kept) == {right}
        yield [
            f"Ray, {workers} worker{'s' * (workers > 1)}",
            f"{min(times):.1f} s",
            f"{min(start_ups):.1f} s",
            f"{min(runs[1])[0] / min(times):.2f}×",
            f"{statistics.mean(costs) / cost_alone:.3f}×",
        ]


if __name__ == "__main__":
    header = ["Run", "Time", "Start-up, aside", "Speed-up", "Cost"]
    with local_ray():
        print_table(header, list(rows()))
