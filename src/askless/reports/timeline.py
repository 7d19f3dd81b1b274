"""What was spent as the items went by, beside the written order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from askless.reports.pictures import chart, literal
from askless.reports.views import duration
from askless.reports.wording import money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CostLine = list[tuple[int, float]]
"""Counts of items, each with what had been spent by then."""


def milestones() -> Iterator[int]:
    """Item counts at which to look: enough for a smooth line, and few on a long stream."""
    items = 1
    while True:
        yield items
        items += 1 + items // 6


@dataclass(frozen=True)
class Timeline:
    written: CostLine = field(default_factory=list)
    lines: dict[str, CostLine] = field(default_factory=dict)
    unit: str = "price"
    estimated: bool = False
    baseline: str = "as written"
    """The legend's name for `written`."""

    def figure(self) -> "Figure":
        spent = "Time taken so far" if self.unit == "seconds" else "Spent so far"
        canvas, axes = chart("Cost over time", "Items so far", spent)
        drawn = axes.plot(*zip((0, 0), *self.written, strict=True), color="0.4", linestyle="--")
        for line in self.lines.values():
            drawn += axes.plot(*zip((0, 0), *line, strict=True))
        written = f"{self.baseline} (estimated)" if self.estimated else self.baseline
        axes.legend(drawn, [written, *map(literal, self.lines)], frameon=False)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.locator_params(axis="x", integer=True)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        write = duration if self.unit == "seconds" else money
        axes.yaxis.set_major_formatter(lambda amount, _: write(amount))
        return canvas
