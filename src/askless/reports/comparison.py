"""Strategies side by side on one trace."""

from collections.abc import Iterator
from dataclasses import dataclass

from askless.reports.pictures import Picture
from askless.reports.report import Report
from askless.reports.timeline import Spending, Timeline
from askless.reports.views import Block, Grid, View, abridged, figure, times


@dataclass(frozen=True, kw_only=True)
class Replay:
    strategy: str
    mean_cost: float
    """For an item, from a cold start, with all exploration charged."""
    saving: float | None
    """The written order's cost over this one. None where this one is zero."""
    mistakes: int
    """Answers that differ from the exact ones."""
    misses: int
    """Items that the exact rule finds true, and this did not."""
    false_alarms: int
    """Items that this found true, and the exact rule does not."""
    report: Report
    spending: Spending


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(View):
    items: int
    true_items: int
    """How many the exact rule finds true."""
    features: list[str]
    written_cost: float
    written_spending: Spending
    strategies: list[Replay]

    @property
    def best(self) -> Replay:
        return min(self.strategies, key=lambda each: each.mean_cost)

    def blocks(self) -> Iterator[Block]:
        yield f"{self.items:,} items, each strategy from a cold start"
        if self.features:
            yield f"Features: {abridged(self.features)}"
        header = ["strategy", "cost an item", "saving over written"]
        rows = [
            [each.strategy, figure(each.mean_cost), times(each.saving)] for each in self.strategies
        ]
        best = self.best.report
        if best.budget:
            header += ["wrong", "misses", "false alarms"]
            for row, each in zip(rows, self.strategies, strict=True):
                row += [self._wrong(each), f"{each.misses:,}", f"{each.false_alarms:,}"]
        yield Grid(header, rows)
        if best.budget and self.true_items:
            found = self.true_items - self.best.misses
            yield (
                f"Of the {self.true_items:,} true items, {best.strategy} found {found:,} "
                f"({found / self.true_items:.1%})."
            )
        yield f"Last order of {best.strategy}: {abridged(best.order)}"
        if best.budget:
            yield from best.budget.blocks()

    def headlines(self) -> dict[str, str]:
        figures = {
            "Items": f"{self.items:,}",
            "Written order, an item": figure(self.written_cost),
            f"Best: {self.best.strategy}": figure(self.best.mean_cost),
            "Saving": times(self.best.saving),
        }
        if self.best.report.budget:
            figures["Wrong"] = self._wrong(self.best)
            figures[f"Misses, of {self.true_items:,} true"] = f"{self.best.misses:,}"
            figures["False alarms"] = f"{self.best.false_alarms:,}"
        return figures

    def pictures(self) -> Iterator[Picture]:
        others = (each for each in self.strategies if each.spending != self.written_spending)
        lines = {each.strategy: each.spending for each in others}
        yield Timeline(self.written_spending, lines).figure()
        yield from self.best.report.pictures()

    def _wrong(self, replay: Replay) -> str:
        return f"{replay.mistakes / self.items:.2%}"
