"""What each error budget would save, as a table and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.reports.pictures import chart
from askless.reports.views import Block, Grid, View, times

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
        yield "An error budget lets a share of the answers be wrong, so that checks can be skipped."
        yield "This is the estimated saving over the order written, by the number of items:"
        lengths = [f"{items:,}" for items in self.items]
        rows = [["none", *[times(self.exact_saving)] * len(lengths), "0.00%", ""]]
        rows += [
            [
                f"{100 * each.max_error:g}%",
                *map(times, each.savings),
                f"{each.error:.2%}",
                "never" if each.pays_after is None else f"{float(f'{each.pays_after:.2g}'):,.0f}",
            ]
            for each in self.budgets
        ]
        yield Grid(["budget", *lengths, "likely wrong", "skips from item"], rows)
        yield (
            "The savings allow for the spot checks that keep to a budget with "
            f"{100 * self.confidence:g}% confidence. They assume items like those recorded, "
            "and no stand-in. To try one, use askless replay --features."
        )
        rarer = min(self.true_share, 1 - self.true_share)
        if any(each.max_error > rarer for each in self.budgets):
            answer, fix = (
                ("true", "--min-recall") if self.true_share < 0.5 else ("false", "--min-precision")
            )
            yield (
                f"Only {rarer:.2%} of the answers are {answer}. A larger budget could get "
                f"them all wrong, so add {fix} to protect them."
            )

    def figure(self) -> "Figure":
        title = "What each budget would save (estimated)"
        canvas, axes = chart(
            title,
            "Error budget (share that may be wrong)",
            "Saving over the order written",
        )
        budgets = [100 * each.max_error for each in self.budgets]
        for at, items in reversed(list(enumerate(self.items))):
            savings = [each.savings[at] for each in self.budgets]
            axes.plot(budgets, savings, marker="o", label=f"{items:,} items")
        axes.axhline(self.exact_saving, color="0.4", linestyle="--", label="no budget, none wrong")
        axes.set_xscale("log")
        axes.set_xticks(budgets, [f"{budget:g}%" for budget in budgets])
        axes.set_ylim(bottom=0)
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}×")
        axes.legend(frameon=False)
        return canvas
