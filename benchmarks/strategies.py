"""The default strategy against the best known order, and against every rival at its best.

Every run starts cold and pays for all that it asks. A rival's settings are chosen for each trace in
hindsight, while the default has none. Whatever takes a seed is judged by its mean over the seeds.
"""

from functools import partial
from itertools import product
from statistics import mean

from baselines import DuckDB, Velox, a_greedy, data_juicer
from common import BEST_KNOWN, data_folder, print_table

import askless
from askless.files.offline.traces import read_trace
from askless.offline.replay import replay
from askless.planning.costs import cheapest_first
from askless.planning.plans import Order, written

SEEDS = (0, 1, 2)
WIDE = "ci-tests-iofrol"


def replayed(trace, **options):
    report = replay(trace, **options).report()
    return report.spent / report.items


def learned(recipe, trace, samples):
    return replayed(trace, strategy=recipe(samples=samples))


def over_seeds(run, trace, **settings):
    costs = [run(trace, seed=seed, **settings) for seed in SEEDS]
    return None if None in costs else mean(costs)


def rivals(trace):
    """Each rival's function, and the values to try for each of its settings."""
    items, starts = len(trace.table), ("written", "cheapest")
    samples = (1, 3) if items < 1000 else (3, 10, 30, 100, 300, 3000)
    return {
        "written": (lambda trace: trace.problem.cost(written(trace.rule.formula)), {}),
        "cheapest": (
            lambda trace: trace.problem.cost(Order(tuple(cheapest_first(trace.rule.costs)))),
            {},
        ),
        "NL": (partial(learned, askless.NaiveLearning), {"samples": samples}),
        "GL": (partial(learned, askless.GreedyLearning), {"samples": samples}),
        "Velox-style": (Velox.run, {"batch": (1, 4, 16, 128, 1024), "start": starts}),
        "DuckDB-style": (
            partial(over_seeds, DuckDB.run),
            {"batch": (1, 4, 16, 64, 2048), "start": starts},
        ),
        "Data-Juicer-style": (data_juicer, {"probe": (1, 1000), "fuse": (False, True)}),
        "A-Greedy-style": (
            partial(over_seeds, a_greedy),
            {
                "profile": [
                    round(count / items, 4)
                    for count in (1, 10, 30, 100, 300, 600)
                    if count < items / 10
                ],
                "window": (3, 6, 12, 50, 1000),
                "alpha": (0.9,),
            },
        ),
    }


def tuned(trace, run, grid):
    """The least cost on a grid and the settings that give it, or None if the rule is beyond it."""
    choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    results = [(run(trace, **settings), settings) for settings in choices]
    return None if results[0][0] is None else min(results, key=lambda result: result[0])


def against_rivals(name, trace):
    """The default's saving, its cost over the best known, and each rival's cost over its own."""
    ours = mean(replayed(trace, seed=seed) for seed in (SEEDS[:1] if name == WIDE else SEEDS))
    best = [tuned(trace, *how) for how in rivals(trace).values()]
    over_best = f"{ours / BEST_KNOWN[name]:.3f}" if name in BEST_KNOWN else "-"
    return [name, over_best, *(f"{result[0] / ours:.3f}" if result else "n/a" for result in best)]


def main():
    folder = data_folder(__doc__) / "traces"
    traces = {name: read_trace(folder / name) for name in (*BEST_KNOWN, WIDE)}
    header = ["Trace", "Over the best order", *rivals(traces[WIDE])]
    print_table(header, (against_rivals(*pair) for pair in traces.items()))


if __name__ == "__main__":
    main()
