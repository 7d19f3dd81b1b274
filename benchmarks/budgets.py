"""What an error budget saves over the written order, with defaults and audits charged."""

import statistics

from common import data_folder, print_table

from askless.files.offline.traces import read_trace
from askless.offline.replay import compare

TRACES = ["web-text", "guardrails", "ci-tests-dune"]
MAX_ERROR = 0.02
SEEDS = range(5)


def measure(trace):
    runs = [compare(trace, ["adaptive"], max_error=MAX_ERROR, seed=seed) for seed in SEEDS]
    savings = [run.strategies[0].saving for run in runs]
    wrong = max(run.strategies[0].mistakes / run.items for run in runs)
    return [f"{statistics.mean(savings):.2f}× ({min(savings):.2f}×)", f"{wrong:.2%}"]


def rows(data):
    for name in TRACES:
        trace = read_trace(data / "traces" / name)
        yield [f"`{name}`", f"{len(trace.table):,}", *measure(trace)]


if __name__ == "__main__":
    header = ["Trace", "Items", "Saving", "Most wrong"]
    print_table(header, rows(data_folder(__doc__)))
