"""Strategies side by side on one trace."""

from collections.abc import Iterator
from dataclasses import dataclass

from askless.reports.pictures import Picture
from askless.reports.report import Report
from askless.reports.timeline import CostLine, Timeline
from askless.reports.views import Block, Grid, View, abridged, times
from askless.reports.wording import Lot, counted, is_even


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
    spending: CostLine


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(View):
    items: int
    true_items: int
    """How many the exact rule finds true."""
    features: list[str]
    written_cost: float
    written_spending: CostLine
    strategies: list[Replay]

    @property
    def best(self) -> Replay:
        return min(self.strategies, key=lambda each: each.mean_cost)

    def blocks(self) -> Iterator[Block]:
        best = self.best.report
        yield self._verdict()
        yield self._table()
        if best.budget:
            yield "A miss is a true item called false. A false alarm is a false item called true."
        if best.budget and self.true_items:
            found = self.true_items - self.best.misses
            yield (
                f"Of the {self.true_items:,} true items, {best.strategy} found {found:,} "
                f"({found / self.true_items:.1%})."
            )
        if len(best.order) > 1:
            yield f'The strategy "{best.strategy}" ended with this order: {abridged(best.order)}.'
        yield f"Each strategy started with nothing learned, and saw {counted(self.items, 'item')}."
        if best.budget:
            yield from best.budget.blocks()
            if self.features:
                yield f"The stand-in reads these features: {abridged(self.features)}."

    def headlines(self) -> dict[str, str]:
        best, lot = self.best, self._lot
        figures = {
            f"As written, {lot}": lot.cost(self.written_cost),
            f"With {best.strategy}, {lot}": lot.cost(best.mean_cost),
        }
        if best.saving and not is_even(best.saving):
            figures["Saving"] = times(best.saving)
        if best.report.budget:
            figures["Wrong answers"] = self._wrong(best)
            figures[f"Misses, of {self.true_items:,} true"] = f"{best.misses:,}"
            figures["False alarms"] = f"{best.false_alarms:,}"
        return figures

    def pictures(self) -> Iterator[Picture]:
        others = (each for each in self.strategies if each.spending != self.written_spending)
        lines = {self._legend(each): each.spending for each in others}
        baseline = self.best.report.baseline
        if self.best.report.budget:
            baseline += ", none wrong"
        yield Timeline(self.written_spending, lines, baseline=baseline).figure()
        yield from self.best.report.pictures()

    @property
    def _lot(self) -> Lot:
        return Lot.suiting(self.best.mean_cost)

    def _verdict(self) -> str:
        best, baseline = self.best, self.best.report.baseline
        name = f'The strategy "{best.strategy}"'
        wrong = ""
        if best.report.budget:
            wrong = f", with {counted(best.mistakes, 'wrong answer')} ({self._wrong(best)})"
        if best.saving is None:
            return f"{name} cost nothing{wrong}."
        if best.saving < 1 or is_even(best.saving):
            return f"No strategy saved much over {baseline}."
        return f"{name} saved {times(best.saving)} over {baseline}{wrong}."

    def _table(self) -> Grid:
        lot = self._lot
        header = ["strategy", f"cost {lot}", "saving"]
        rows = [
            [each.strategy, lot.cost(each.mean_cost), times(each.saving)]
            for each in self.strategies
        ]
        if self.best.report.budget:
            header += ["wrong", "misses", "false alarms"]
            for row, each in zip(rows, self.strategies, strict=True):
                row += [self._wrong(each), f"{each.misses:,}", f"{each.false_alarms:,}"]
            exact = ["written, no budget", lot.cost(self.written_cost), times(1), "0.00%", "0", "0"]
            rows.insert(0, exact)
        return Grid(header, rows)

    def _legend(self, replay: Replay) -> str:
        if not replay.report.budget:
            return replay.strategy
        name = "the same order" if replay.strategy == "written" else replay.strategy
        return f"{name} with shortcuts, {self._wrong(replay)} wrong"

    def _wrong(self, replay: Replay) -> str:
        return f"{replay.mistakes / self.items:.2%}"
