"""Strategies side by side on one trace."""

from collections.abc import Iterator
from dataclasses import dataclass

from askless.reports.report import BudgetReport
from askless.reports.views import Block, Grid, View, abridged, figure


@dataclass(frozen=True, kw_only=True)
class Replay:
    strategy: str
    mean_cost: float
    """For an item, from a cold start, with all exploration charged."""
    saving: float | None
    """The written order's cost over this one. None where this one is zero."""
    mistakes: int
    """Answers that differ from the exact ones."""
    order: list[str]
    budget: BudgetReport | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(View):
    items: int
    written_cost: float
    strategies: list[Replay]

    def blocks(self) -> Iterator[Block]:
        yield f"{self.items:,} items, each strategy from a cold start"
        rows = [
            [each.strategy, figure(each.mean_cost), f"{each.saving:.2f}×" if each.saving else "-"]
            for each in self.strategies
        ]
        header = ["strategy", "cost an item", "saving over written"]
        if any(each.budget for each in self.strategies):
            header.append("wrong")
            for row, each in zip(rows, self.strategies, strict=True):
                row.append(f"{each.mistakes / self.items:.2%}")
        yield Grid(header, rows)
        best = min(self.strategies, key=lambda each: each.mean_cost)
        yield f"Last order of {best.strategy}: {abridged(best.order)}"
        if best.budget:
            yield from best.budget.blocks()
