"""What each error budget would save, as a table and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.reports.pictures import chart
from askless.reports.views import Block, Grid, View, figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class BudgetForecast:
    """One budget. Savings are over the written order, with audits charged."""

    max_error: float
    pays_after: int | None
    """The items before its first shortcut. None if it has none within the longest stream."""
    savings: list[float]
    """For each of the frontier's `items`."""
    error: float
    """The share of wrong answers to expect, in the longest stream."""
    skipping: list[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Frontier(View):
    items: list[int]
    confidence: float
    exact_saving: float
    true_share: float
    budgets: list[BudgetForecast]

    def blocks(self) -> Iterator[Block]:
        yield (
            "Estimated saving over the written order, by the length of the stream "
            f"({100 * self.confidence:g}% confidence, audits charged):"
        )
        lengths = [f"{items:,} items" for items in self.items]
        rows = [["exact", "-", *[f"{self.exact_saving:.2f}×"] * len(lengths), "0", "0"]]
        rows += [
            [
                f"{100 * each.max_error:g}%",
                "never" if each.pays_after is None else figure(float(f"{each.pays_after:.2g}")),
                *(f"{saving:.2f}×" for saving in each.savings),
                f"{each.error:.2%}",
                str(len(each.skipping)),
            ]
            for each in self.budgets
        ]
        yield Grid(["budget", "pays after", *lengths, "wrong", "checks skipped"], rows)
        yield "This assumes that items keep coming as in the trace. The guarantee does not."
        rarer = min(self.true_share, 1 - self.true_share)
        if any(each.max_error > rarer for each in self.budgets):
            yield (
                f"Only {rarer:.2%} of the answers are {self.true_share < 0.5}. A larger budget "
                "does not protect them, so add min_recall or min_precision."
            )

    def figure(self) -> "Figure":
        title = "What each budget would save (estimated, audits charged)"
        canvas, axes = chart(title, "Error budget", "Saving over the written order")
        budgets = [100 * each.max_error for each in self.budgets]
        for at, items in reversed(list(enumerate(self.items))):
            savings = [each.savings[at] for each in self.budgets]
            axes.plot(budgets, savings, marker="o", label=f"{items:,} items")
        axes.axhline(self.exact_saving, color="0.4", linestyle="--", label="exact answers")
        axes.set_xscale("log")
        axes.set_xticks(budgets, [f"{budget:g}%" for budget in budgets])
        axes.set_ylim(bottom=0)
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}×")
        axes.legend(frameon=False)
        return canvas
