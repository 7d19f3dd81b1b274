"""What whole=True saves on real judges, beside BARGAIN at its best."""

import statistics

from bargain_peer import mean_saving, outcomes_at_best
from common import data_folder, print_table
from judged import COLUMNS, SEEDS, read_features_once, read_judged, run, summary

MAX_ERRORS = (0.02, 0.05)


def error_rows(data):
    ratios = []
    for name, column in COLUMNS:
        judged = read_judged(data, name, column)
        for error, theirs in outcomes_at_best(judged, MAX_ERRORS, SEEDS).items():
            default, ours = (
                [run(judged, s, whole=True, max_error=error, min_recall=floor) for s in SEEDS]
                for floor in (None, 0)
            )
            ratios.append(mean_saving(ours) / mean_saving(theirs))
            wrong = " / ".join(f"{max(each.wrong for each in runs):.1%}" for runs in (ours, theirs))
            savings = map(summary, (default, ours, theirs))
            yield [judged.label, error, *savings, f"{ratios[-1]:.2f}", wrong]
    yield ["Geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.2f}", ""]


def recall_rows(data):
    for name, column in COLUMNS[:3]:
        judged = read_judged(data, name, column)
        ours = [run(judged, seed, whole=True, min_recall=0.9) for seed in SEEDS]
        yield [judged.label, summary(ours), f"{min(each.recall for each in ours):.1%}"]


if __name__ == "__main__":
    read_features_once()
    folder = data_folder(__doc__)
    header = ["Judge", "`max_error`", "askless", "With `min_recall=0`", "BARGAIN", "Ratio"]
    header.append("Most wrong, of those two")
    print_table(header, error_rows(folder))
    print_table(["Judge", "`min_recall=0.9`", "Lowest recall"], recall_rows(folder))
