"""Draw docs/images/calls.png: calls of an LLM judge against the error allowed."""

import statistics
from pathlib import Path

from bargain_peer import at_best
from common import data_folder, print_table
from judged import COLUMNS, read_features_once, read_judged, run
from matplotlib.figure import Figure

MAX_ERRORS = (0.01, 0.02, 0.05, 0.1)
SEEDS = range(2)
PICTURE = Path(__file__).resolve().parent.parent / "docs" / "images" / "calls.png"


def shares_asked(judged):
    """For each method, the mean share of the items that went to the judge at each `max_error`."""

    def ours(whole):
        options = {"whole": whole, "min_recall": 0}  # the promise that BARGAIN makes
        return [[run(judged, s, max_error=e, **options) for s in SEEDS] for e in MAX_ERRORS]

    outcomes = {
        "BARGAIN, whole table": at_best(judged, [{"max_error": e} for e in MAX_ERRORS], SEEDS),
        "askless, stream": ours(whole=False),
        "askless, whole table": ours(whole=True),
    }
    return {
        method: [statistics.mean(1 / each.saving for each in runs) for runs in by_error]
        for method, by_error in outcomes.items()
    }


def draw(shares, items):
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    styles = ["s--", "^-", "o-"], ["#777777", "#e08214", "#1f66b0"]
    for (method, values), style, colour in zip(shares.items(), *styles, strict=True):
        axes.plot(MAX_ERRORS, [items * each for each in values], style, color=colour, label=method)
    axes.axhline(items, color="black", linewidth=0.8)
    axes.text(0.002, 0.985 * items, "Asking about every paper", va="top")
    axes.set_title(f"Calls of an LLM judge to filter {items:,} arXiv papers", loc="left")
    axes.set(xlim=(0, 0.105), ylim=(0, 1.03 * items), xticks=MAX_ERRORS)
    axes.set(xlabel="Error allowed, at 95% confidence", ylabel="Calls, with training and audits")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="upper right", bbox_to_anchor=(1, 0.93))
    figure.savefig(PICTURE)


if __name__ == "__main__":
    read_features_once()
    arxiv = read_judged(data_folder(__doc__), *COLUMNS[0])
    found = shares_asked(arxiv)
    rows = ([method, *(f"{each:.1%}" for each in values)] for method, values in found.items())
    print_table(["Items asked", *(f"`max_error={error}`" for error in MAX_ERRORS)], rows)
    draw(found, len(arxiv.items))
