"""The default strategy against the best known order, and against every rival at its best.

Every run starts cold and pays for all that it asks. A rival's settings are chosen for each trace in
hindsight, while the default has none. Whatever takes a seed is judged by its mean over the seeds.
"""

from functools import partial
from itertools import product
from statistics import mean
from time import process_time

from baselines import DuckDB, Velox, a_greedy, data_juicer
from common import BEST_KNOWN, data_folder, print_table

import askless
from askless.files.traces import read_trace
from askless.offline.replay import replay
from askless.planning.costs import cheapest_first
from askless.planning.plans import Order, written

SEEDS = (0, 1, 2)
WIDE = "ci-tests-iofrol"
TARGETS = {
    "web-text": 1.01,
    "web-text-18": 1.01,
    "duplicates": 1.02,
    "ci-tests-dune": 1.02,
    "tpch-q19": 1.02,
    "tpch-q6": 1.03,
    "drift": 1.04,
}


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


def against_best_known(costs):
    rows = []
    for name, target in TARGETS.items():
        ratios = [cost / BEST_KNOWN[name] for cost in costs[name]]
        cells = f"{mean(ratios):.4f}×", f"{max(ratios):.4f}×", f"≤ {target}×"
        rows.append([name, *cells, "met" if max(ratios) <= target else "missed"])
    print_table(["Trace", f"Mean of {len(SEEDS)} seeds", "Worst", "Target", ""], rows)


def against_rivals(traces, costs):
    ratios, settings = [], []
    for name, trace in traces.items():
        ours = mean(costs[name])
        best = {rival: tuned(trace, *how) for rival, how in rivals(trace).items()}
        cells = [f"{result[0] / ours:.3f}" if result else "n/a" for result in best.values()]
        nearest = min(result[0] for result in best.values() if result) / ours
        met = nearest >= (1.3 if name == "drift" else 1 / 1.005)
        ratios.append([name, f"{ours:.6g}", *cells, "met" if met else "missed"])
        settings.append([name, *(describe(result) for result in list(best.values())[2:])])
    print("Each rival's cost over the default's. Under 1, the rival wins.\n")
    print_table(["Trace", "Default's cost", *best, "Target"], ratios)
    print("The settings that did best.\n")
    print_table(["Trace", *list(best)[2:]], settings)


def describe(result):
    return ", ".join(f"{key} {value}" for key, value in result[1].items()) if result else "n/a"


def main():
    folder = data_folder(__doc__) / "traces"
    traces = {name: read_trace(folder / name) for name in (*TARGETS, WIDE)}
    costs = {name: [replayed(traces[name], seed=seed) for seed in SEEDS] for name in TARGETS}
    against_best_known(costs)
    start = process_time()
    costs[WIDE] = [replayed(traces[WIDE], seed=SEEDS[0])]
    print(
        f"{WIDE} replays in {process_time() - start:.1f} s of CPU, with one seed. Target: 30 s.\n"
    )
    against_rivals(traces, costs)


if __name__ == "__main__":
    main()
