"""What a labeller saves on real judges, beside BARGAIN at its best."""

import numpy as np
from bargain_peer import at_best, mean_saving
from common import data_folder, print_table
from judged import SEEDS, Outcome, read_judged, summary

import askless

TAGS = ["admiration", "amusement", "gratitude", "love", "curiosity"]
CASES = [
    ("onet_tasks", "gpt4_exposure", None, (0.05, 0.1)),
    ("banking77", "intent", None, (0.05, 0.1)),
    ("route_mmlu", "subject", None, (0.05,)),
    ("arxiv_llm", "score", 1, (0.05,)),
    ("goemotions", "five tags", None, (0.05,)),
]


def read(data, name, column):
    judged = read_judged(data, name, column)
    for item in judged.items if column == "five tags" else ():
        item[column] = frozenset(tag for tag in TAGS if item[tag])
    return judged


def run(judged, seed, tolerance, max_error):
    ask = askless.resource(lambda item: item[judged.column], name="judge", cost=1)
    options = {"max_error": max_error, "tolerance": tolerance, "seed": seed}
    labeller = askless.Labeller(ask, features=judged.features, **options)
    pairs = zip(labeller.map(judged.items), map(ask, judged.items), strict=True)
    wrong = np.mean([abs(a - b) > tolerance if tolerance else a != b for a, b in pairs])
    return Outcome(len(judged.items) / labeller.report().checks["judge"].asked, wrong, 1.0)


def rows(data):
    for name, column, tolerance, errors in CASES:
        judged = read(data, name, column)
        [theirs] = at_best(judged, [{"max_error": errors[0]}], SEEDS, tolerance or 0)
        for error in errors:
            ours = [run(judged, seed, tolerance, error) for seed in SEEDS]
            ratio = f"{mean_saving(ours) / mean_saving(theirs):.2f}"
            peer = [summary(theirs), ratio] if error == errors[0] else ["", ""]
            question = judged.label + ", within 1" * bool(tolerance)
            yield [question, error, summary(ours), *peer, f"{max(e.wrong for e in ours):.1%}"]


if __name__ == "__main__":
    header = ["Question", "`max_error`", "askless", "BARGAIN", "Ratio", "Most wrong"]
    print_table(header, rows(data_folder(__doc__)))
