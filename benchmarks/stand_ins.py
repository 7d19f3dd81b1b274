"""What a stand-in saves on real judges, in one pass from a cold start."""

from common import data_folder, print_table
from judged import COLUMNS, SEEDS, read_features_once, read_judged, run, summary


def rows(data):
    for name, column in COLUMNS:
        judged = read_judged(data, name, column)
        at_2, at_5 = ([run(judged, seed, max_error=e) for seed in SEEDS] for e in (0.02, 0.05))
        wrong = " / ".join(f"{max(each.wrong for each in runs):.1%}" for runs in (at_2, at_5))
        recall = "-"
        if (name, column) in COLUMNS[:3]:
            recall = summary([run(judged, seed, min_recall=0.9) for seed in SEEDS])
        yield [judged.label, summary(at_2), summary(at_5), wrong, recall]


if __name__ == "__main__":
    read_features_once()
    header = ["Judge", "`max_error=0.02`", "`max_error=0.05`", "Most wrong", "`min_recall=0.9`"]
    print_table(header, rows(data_folder(__doc__)))
