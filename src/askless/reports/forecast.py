"""What a whole table is likely to cost, from a pilot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from askless.reports.pictures import chart, literal
from askless.reports.views import Block, Grid, View, duration, times
from askless.reports.wording import counted, label_cell, label_text, money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EVERYTHING = "asking everything"


@dataclass(frozen=True)
class Option:
    """The calls and the cost under some limits, with the pilot. `low` and `high` are calls."""

    limits: str
    calls: int
    low: int
    high: int
    cost: float
    low_cost: float
    high_cost: float


class Example(NamedTuple):
    item: str
    answer: Any


@dataclass(frozen=True, repr=False)
class Forecast(View):
    """Print it, or show it in a notebook. Its figures are for the chosen limits, with the pilot."""

    items: int
    limits: str
    calls: int
    low: int
    high: int
    """The range of the calls. It is from experience, and is no guarantee."""
    cost: float
    pilot_calls: int
    pilot_cost: float
    options: list[Option]
    """For asking everything, for the chosen limits and for a few others."""
    examples: list[Example]
    """Some items of the pilot, with their exact answers."""
    is_priced: bool
    currency: str
    """As in a report."""
    noun: str = "item"

    def blocks(self) -> Iterator[Block]:
        yield (
            f"Expect about {counted(self.calls, 'call')} and {self._cost(self.cost)} for "
            f"{counted(self.items, self.noun)}, "
            f"{'by' if self.limits.startswith('asking') else 'with'} {self.limits}."
        )
        if self.pilot_calls:
            pilot = f"{counted(self.pilot_calls, 'call')} and {self._cost(self.pilot_cost)}"
            yield f"That includes this pilot of {pilot}, which the run will reuse."
        everything, what = self.options[0].cost, "cost" if self.is_priced else "time"
        rows = [
            [
                each.limits + " (chosen)" * (each.limits == self.limits),
                f"{each.calls:,}",
                self._cost(each.cost),
                f"{self._cost(each.low_cost)} to {self._cost(each.high_cost)}"
                * (each.low < each.high),
                times(everything / each.cost if each.cost else None),
            ]
            for each in self.options
        ]
        yield Grid(["limits", "calls", what, "likely range", "saving"], rows)
        if self.examples:
            rows = [[item, label_text(answer)] for item, answer in self.examples]
            yield Grid(["Do you agree with these?", "answer"], rows)

    def headlines(self) -> dict[str, str]:
        return {
            "Items": f"{self.items:,}",
            "Calls": f"{self.calls:,}",
            "Cost": self._cost(self.cost),
        }

    def figure(self) -> "Figure":
        """A bar for each option, with its range. It needs the `plot` extra."""
        canvas, axes = chart("What to expect", "Calls, with the pilot", "")
        options = self.options[::-1]
        ranges = [[e.calls - e.low for e in options], [e.high - e.calls for e in options]]
        colours = ["#1f66b0" if each.limits == self.limits else "#b8c4d0" for each in options]
        names = [literal(each.limits) for each in options]
        axes.barh(names, [each.calls for each in options], xerr=ranges, color=colours, capsize=3)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y", visible=False)
        return canvas

    def to_dict(self) -> dict[str, Any]:
        examples = [{"item": item, "answer": label_cell(answer)} for item, answer in self.examples]
        return super().to_dict() | {"examples": examples}

    def _cost(self, cost: float) -> str:
        return money(cost, self.currency) if self.is_priced else duration(cost)
