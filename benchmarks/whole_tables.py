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
            ours = [run(judged, seed, whole=True, max_error=error) for seed in SEEDS]
            ratios.append(mean_saving(ours) / mean_saving(theirs))
            wrong = " / ".join(f"{max(each.wrong for each in runs):.1%}" for runs in (ours, theirs))
            yield [judged.label, error, summary(ours), summary(theirs), f"{ratios[-1]:.2f}", wrong]
    yield ["Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.2f}", ""]


def recall_rows(data):
    for name, column in COLUMNS[:3]:
        judged = read_judged(data, name, column)
        ours = [run(judged, seed, whole=True, min_recall=0.9) for seed in SEEDS]
        yield [judged.label, summary(ours), f"{min(each.recall for each in ours):.1%}"]


if __name__ == "__main__":
    read_features_once()
    folder = data_folder(__doc__)
    header = ["Judge", "`max_error`", "askless", "BARGAIN", "Ratio", "Most wrong, of each"]
    print_table(header, error_rows(folder))
    print_table(["Judge", "`min_recall=0.9`", "Lowest recall"], recall_rows(folder))
