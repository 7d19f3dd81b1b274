"""What the benchmarks share: the data folder, the best known costs, and Markdown tables."""

import argparse
from pathlib import Path

# Mean cost of the best fixed order in hindsight, computed independently of askless. For `drift`
# it is the best order of each stretch.
BEST_KNOWN = {
    "web-text": 12_096.6,
    "web-text-18": 12_048.3,
    "duplicates": 2.94202,
    "ci-tests-dune": 57.838,
    "tpch-q19": 0.386874,
    "tpch-q6": 0.389948,
    "drift": 6.43509,
}


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    return parser.parse_args().data


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
