"""A learned rule, how it fares on held-out rows, and what spending more or less would give."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from askless.files.rules import SavedSplit
from askless.logic.expression import AtLeast, Atom, Expression
from askless.logic.parsing import parse_with
from askless.reports.pictures import charts, literal
from askless.reports.views import Block, Grid, View, abridged, figure, percent
from askless.reports.wording import money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINE = 76
_WIDE = 20  # Fees that differ by more than this factor need a logarithmic axis.


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Cross-validated means for a row, of rules that were learned at one pair of prices."""

    name: str
    false_alarm_cost: float
    miss_cost: float
    error: float
    false_alarms: float
    misses: float
    """Like `false_alarms`, as a share of all rows."""
    recall: float
    precision: float | None
    fees: float
    cost: float
    """Fees plus mistakes, at this trial's prices."""
    mistakes: float
    """What they cost at the chosen prices, by which trials are compared."""
    checks: float
    confusion: list[list[int]]
    """The number of rows, by label and then by answer."""

    @property
    def total(self) -> float:
        return self.fees + self.mistakes


@dataclass(frozen=True, kw_only=True, repr=False)
class LearningReport(View):
    rule: str
    true_for: str
    label: str
    classes: list[str]
    splits: list[SavedSplit]
    rows: int
    true_share: float
    folds: int
    unpriced: list[str]
    all_fees: float
    """For reading every column."""
    chosen: Trial
    trials: list[Trial]
    buy_nothing: Trial
    buy_everything: Trial

    @property
    def frontier(self) -> list[Trial]:
        """Those that no other matches in both fees and mistakes, from the least fees up."""
        frontier: list[Trial] = []
        everything = [self.chosen, *self.trials, self.buy_nothing, self.buy_everything]
        for trial in sorted(everything, key=lambda each: (each.fees, each.mistakes)):
            if not frontier or trial.mistakes < frontier[-1].mistakes:
                frontier.append(trial)
        return frontier

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "splits": msgspec.to_builtins(self.splits),
            "frontier": [asdict(each) for each in self.frontier],
        }

    def blocks(self) -> Iterator[Block]:
        yield f"Learned from {self.rows:,} rows; {self.true_share:.1%} have {self.true_for}."
        if self.unpriced:
            yield f"Not used, for want of a price: {abridged(self.unpriced, 10)}."
        yield from ("", *described(self.splits, f"{self.label} = "), "")
        yield from self._held_out()
        yield from self._comparison()

    def headlines(self) -> dict[str, str]:
        return {
            "Wrong, held out": percent(self.chosen.error),
            "Recall": percent(self.chosen.recall),
            "Precision": percent(self.chosen.precision),
            "Fees for a row": money(self.chosen.fees),
            "Fees for every column": money(self.all_fees),
        }

    def figure(self) -> "Figure":
        chosen, shown = self.chosen, self._shown
        alike = chosen.false_alarm_cost == chosen.miss_cost
        canvas, (frontier, rates) = charts(
            (
                f"What accuracy costs ({self.folds} folds)",
                "Fees for a row",
                "Wrong answers" if alike else "Price of the mistakes, for a row",
            ),
            (literal(f"Finding {self.true_for}"), "Recall", "Precision"),
        )

        def height(trial: Trial) -> float:
            return trial.error if alike else trial.mistakes

        line = [(each.fees, height(each)) for each in self.frontier]
        frontier.plot(*zip(*line, strict=True), color="0.8", lw=3, zorder=1, label="frontier")
        styles = {self.buy_nothing.name: ("X", "0.4"), self.buy_everything.name: ("P", "0.4")}
        for at, each in enumerate(shown):
            marker, color = styles.get(each.name, ("osD^v"[at % 5], f"C{at}"))
            style: dict[str, Any] = {"marker": marker, "color": color, "clip_on": False}
            style |= {"s": 130, "zorder": 2} if each == chosen else {"s": 50, "zorder": 3}
            frontier.scatter(each.fees, height(each), label=self._name(each), **style)
            if each.precision is not None:
                rates.scatter(each.recall, each.precision, **style)
        if 0 < _WIDE * chosen.fees < self.all_fees:
            frontier.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(chosen.fees)))
            frontier.xaxis.set_major_formatter(lambda fees, _: money(fees))
        frontier.set(xlim=(0, None), ylim=(0, None))
        rates.set(xlim=(0, 1.03), ylim=(0, 1.03))
        for axis in [rates.xaxis, rates.yaxis] + [frontier.yaxis] * alike:
            axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        canvas.legend(title="Price of a mistake", frameon=False, loc="outside right upper")
        return canvas

    @property
    def _shown(self) -> list[Trial]:
        """The frontier and the chosen rule, between the baselines."""
        buying = [each for each in self.frontier if each.fees or each.checks]
        rules = (each for each in self.trials if each in buying or each == self.chosen)
        return [self.buy_nothing, *sorted(rules, key=lambda each: each.fees), self.buy_everything]

    def _name(self, trial: Trial) -> str:
        return trial.name + " (yours)" * (trial == self.chosen)

    def _held_out(self) -> Iterator[Block]:
        chosen, true = self.chosen, round(self.true_share * self.rows)
        found, alarms = round(chosen.recall * true), round(chosen.false_alarms * self.rows)
        yield f"On rows held out from learning ({self.folds} folds), such a rule:"
        yield f"  is wrong on {percent(chosen.error)}, and pays {money(chosen.fees)} a row;"
        yield (
            f"  finds {found:,} of the {true:,} with {self.true_for} "
            f"(recall {percent(chosen.recall)}), and misses {true - found:,};"
        )
        yield (
            f"  flags {found + alarms:,} in all, {found:,} of them rightly "
            f"(precision {percent(chosen.precision)})."
        )
        if len(self.classes) > 2:
            rows = []
            for at, (name, answers) in enumerate(zip(self.classes, chosen.confusion, strict=True)):
                right, given = answers[at], sum(each[at] for each in chosen.confusion)
                rates = right / sum(answers), right / given if given else None
                rows.append([name, f"{sum(answers):,}", *map(percent, rates)])
            yield Grid([self.label, "rows", "recall", "precision"], rows)

    def _comparison(self) -> Iterator[Block]:
        shown = self._shown
        header = ["price of a mistake", "fees", "wrong", "recall", "precision", "total", "checks"]
        rows = [
            [
                self._name(each),
                money(each.fees),
                *map(percent, (each.error, each.recall, each.precision)),
                money(each.total),
                f"{each.checks:.0f}" if each in self.trials else "-",
            ]
            for each in shown
        ]
        yield Grid(header, rows)
        if self.chosen.false_alarm_cost != self.chosen.miss_cost:
            yield "The two prices are those of a false alarm and of a miss."
        yield "The total is a row's fees plus its mistakes, always at your prices."
        yield "To buy everything is to give every priced column to a random forest."
        if beaten := [each.name for each in self.trials if each not in shown]:
            yield f"No better than a line above, so left out: {'; '.join(beaten)}."
        if self.buy_nothing.total < self.chosen.total:
            yield "At your prices, this rule does worse than buying nothing."


def price_text(false_alarm: float, miss: float) -> str:
    return " / ".join(dict.fromkeys(map(figure, (false_alarm, miss))))


def described(splits: Sequence[SavedSplit], prefix: str = "") -> Iterator[str]:
    """The rules in lines, with the classes that they lead to."""
    by_classes = {frozenset(each.if_true + each.if_false): each for each in splits}

    def indented(lines: Iterable[str]) -> Iterator[str]:
        return (f"  {line}" for line in lines)

    def lines(split: SavedSplit, opening: str = "Answer") -> Iterator[str]:
        yield f"{opening} {prefix}{' or '.join(split.if_true)} when:"
        yield from indented(outline(parse_with(split.rule, Atom)))
        if among := by_classes.get(frozenset(split.if_true)):
            yield from indented(lines(among, "Among those, answer"))
        if rest := by_classes.get(frozenset(split.if_false)):
            yield from lines(rest, "Otherwise answer")
        else:
            yield f"Otherwise answer {prefix}{split.if_false[0]}."

    return lines(splits[0])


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
