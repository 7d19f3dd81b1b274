"""What an error budget saves over the written order, with defaults and audits charged."""

import statistics

from common import data_folder, print_table

from askless.files.traces import read_trace
from askless.offline.replay import compare

TRACES = ["web-text", "ci-tests-dune"]
BUDGETS = [0.01, 0.02, 0.05]
SEEDS = range(3)
CYCLED = 200_000


def measure(trace, items, max_error):
    runs = [compare(trace, ["adaptive"], items, max_error=max_error, seed=seed) for seed in SEEDS]
    savings = [run.strategies[0].saving for run in runs]
    wrong = max(run.strategies[0].mistakes / run.items for run in runs)
    return f"{statistics.mean(savings):.2f}× (least {min(savings):.2f}×; {wrong:.2%} wrong)"


def rows(data):
    for name in TRACES:
        trace = read_trace(data / "traces" / name)
        for items, label in [(CYCLED, "cycled"), (len(trace.table), "one pass")]:
            cells = (measure(trace, items, max_error) for max_error in BUDGETS)
            yield [f"`{name}`", f"{items:,}, {label}", *cells]


if __name__ == "__main__":
    header = ["Trace", "Items", *(f"{max_error:.0%} budget" for max_error in BUDGETS)]
    print_table(header, rows(data_folder(__doc__)))
