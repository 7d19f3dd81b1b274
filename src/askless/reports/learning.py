"""A learned rule, how it fares on held-out rows, and what other prices of a mistake would give."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.logic.expression import AtLeast, Atom, Expression
from askless.logic.parsing import parse_with
from askless.reports.pictures import chart
from askless.reports.views import Block, Grid, View, abridged, figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINE = 76


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Cross-validated means for a row, at one pair of prices."""

    false_alarm_cost: float
    miss_cost: float
    error: float
    false_alarms: float
    misses: float
    fees: float
    cost: float
    """Fees plus mistakes."""
    checks: float

    @property
    def price(self) -> str:
        return " / ".join(dict.fromkeys(map(figure, (self.false_alarm_cost, self.miss_cost))))


@dataclass(frozen=True, kw_only=True, repr=False)
class LearningReport(View):
    rule: str
    true_for: str
    rows: int
    true_share: float
    folds: int
    unpriced: list[str]
    all_fees: float
    """For reading every column."""
    chosen: Trial
    frontier: list[Trial]

    def blocks(self) -> Iterator[Block]:
        chosen = self.chosen
        yield f"Learned from {self.rows:,} rows; {self.true_share:.1%} have {self.true_for}."
        if self.unpriced:
            yield f"Not used, for want of a price: {abridged(self.unpriced, 10)}."
        yield from ("", f"Answer {self.true_for} when:")
        yield from (f"  {line}" for line in outline(parse_with(self.rule, Atom)))
        yield ""
        yield (
            f"On held-out rows ({self.folds} folds), such a rule is wrong on {chosen.error:.2%} "
            f"and pays {figure(chosen.fees)} a row. Reading every column costs "
            f"{figure(self.all_fees)}."
        )
        header = [
            "price of a mistake",
            "wrong",
            "false alarms",
            "misses",
            "fees",
            "total",
            "checks",
        ]
        rows = [
            [
                each.price + " (chosen)" * (each == chosen),
                *(f"{share:.2%}" for share in (each.error, each.false_alarms, each.misses)),
                figure(each.fees),
                figure(each.cost),
                f"{each.checks:.0f}",
            ]
            for each in self.frontier
        ]
        yield Grid(header, rows)
        yield "Shares are of all rows. The total is fees plus mistakes, at that line's price."

    def headlines(self) -> dict[str, str]:
        return {
            "Labelled rows": f"{self.rows:,}",
            "Wrong, held out": f"{self.chosen.error:.2%}",
            "Fees for a row": figure(self.chosen.fees),
            "Fees for every column": figure(self.all_fees),
        }

    def figure(self) -> "Figure":
        title = f"What accuracy costs (cross-validated, {self.folds} folds)"
        canvas, axes = chart(title, "Fees for a row", "Wrong answers")
        fees, errors = zip(*((each.fees, each.error) for each in self.frontier), strict=True)
        axes.plot(fees, errors, color="0.8", zorder=1)
        for each, marker in zip(self.frontier, "osD^v" * len(fees), strict=False):
            chosen = each == self.chosen
            label = each.price + " (chosen)" * chosen
            axes.scatter(each.fees, each.error, 110 if chosen else 40, marker=marker, label=label)
        axes.update_datalim([(0, 0)])
        axes.autoscale()
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        canvas.legend(title="Price of a mistake", frameon=False, loc="outside right upper")
        return canvas


def outline(expression: Expression, width: int = _LINE) -> list[str]:
    """Rule text in lines, with each bracket that is too long for one opened out.

    >>> print(*outline(parse_with("a and (b or c or d) and e", Atom), width=12), sep="\\n")
    a
    and (
        b
        or c
        or d
    )
    and e
    """
    if not isinstance(expression, AtLeast) or len(str(expression)) <= width:
        return [str(expression)]
    lines = []
    for at, operand in enumerate(expression.operands):
        word = f"{expression.connective} " if at else ""
        inner = outline(operand, width - 4)
        if len(inner) > 1:
            lines += [f"{word}(", *(f"    {line}" for line in inner), ")"]
        else:
            lines.append(f"{word}({operand})" if isinstance(operand, AtLeast) else word + inner[0])
    return lines
