"""What each learner reached with how many rows and seconds, and the frontier at a target error."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import cycle
from typing import TYPE_CHECKING, Any, Self

from askless.options import amount, within
from askless.reports.pictures import charts, literal
from askless.reports.views import Block, Grid, View, duration, percent
from askless.reports.wording import money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIMED_OUT = "stopped at the time limit"
_SLACK = 0.01
_CLEARLY_LESS = 0.75  # A smaller gain in time may be noise.


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One learner at one number of rows. If a repeat did not finish, it has only a `note`."""

    learner: str
    rows: int
    error: float | None = None
    errors: list[float] = field(default_factory=list)
    """Of each repeat."""
    seconds: float = math.inf
    """The median, to fit and to predict."""
    note: str | None = None
    recall: float | None = None
    """Like `precision`, of the positive class, over all the repeats."""
    precision: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Tradeoff(View):
    points: list[Measurement]
    repeats: int
    test_rows: int
    time_limit: float
    price_per_second: float
    price_per_label: float | None = None
    chosen_error: float | None = None
    true_for: str | None = None
    """The positive class. Several classes have none, unless it is named."""

    def at(
        self,
        target_error: float | None = None,
        *,
        price_per_label: float | None = None,
        price_per_second: float | None = None,
    ) -> Self:
        """The same measurements, with another target or other prices."""
        prices = {"price_per_label": price_per_label, "price_per_second": price_per_second}
        changes: dict[str, Any] = {
            name: amount(price, name) for name, price in prices.items() if price is not None
        }
        if target_error is not None:
            changes["chosen_error"] = within(target_error, "target_error")
        return replace(self, **changes)

    def error(self, rows: float = math.inf, seconds: float = math.inf) -> float:
        """err(m, τ): the least mean error within both limits, or 1 if none was seen."""
        reached = (each.error for each in self.points if _fits(each, rows, seconds))
        return min((error for error in reached if error is not None), default=1.0)

    @property
    def target_error(self) -> float:
        return self.error() + _SLACK if self.chosen_error is None else self.chosen_error

    @property
    def frontier(self) -> list[Measurement]:
        """Points that reach the target, each with more rows and a quarter less time."""
        frontier: list[Measurement] = []
        for point in sorted(self._reaching, key=lambda each: (each.rows, each.seconds)):
            if not frontier or point.seconds < _CLEARLY_LESS * frontier[-1].seconds:
                frontier.append(point)
        return frontier

    @property
    def cheapest(self) -> Measurement | None:
        """None without a price for a label, or if nothing reached the target."""
        priced = self.price_per_label is not None
        return min(self._reaching, key=self.cost, default=None) if priced else None

    def cost(self, point: Measurement) -> float:
        return point.rows * (self.price_per_label or 0) + point.seconds * self.price_per_second

    def to_dict(self) -> dict[str, Any]:
        def plain(point: Measurement) -> dict[str, Any]:
            seconds = None if point.note else point.seconds
            priced = self.price_per_label is not None and not point.note
            return asdict(point) | {
                "seconds": seconds,
                "cost": self.cost(point) if priced else None,
            }

        settings = {name: value for name, value in vars(self).items() if name != "chosen_error"}
        return settings | {
            "points": [plain(point) for point in self.points],
            "target_error": self.target_error,
            "frontier": [plain(point) for point in self.frontier],
            "cheapest": plain(self.cheapest) if self.cheapest else None,
        }

    def blocks(self) -> Iterator[Block]:
        yield (
            f"Mean error on {self.test_rows:,} held-out rows, or a router's on its own rounds, and "
            f"median time to fit and predict. Repeats: {self.repeats}."
        )
        if self.true_for is not None:
            yield f"Recall and precision are for the label {self.true_for}, against the rest."
        cells = {(point.rows, point.learner): _cell(point) for point in self.points}
        sizes = sorted({point.rows for point in self.points})
        lines = [[f"{n:,}", *(cells.get((n, name), "-") for name in self._names)] for n in sizes]
        yield Grid(["rows", *self._names], lines)
        failed = {each.learner: each for each in self.points if each.note not in (None, TIMED_OUT)}
        for point in failed.values():
            yield f"{point.learner} failed on {point.rows:,} rows: {point.note}"
        yield from self._conclusion()

    def headlines(self) -> dict[str, str]:
        lines = {"Least error": f"{self.error():.1%}", "Target": f"{self.target_error:.1%}"}
        if frontier := self.frontier:
            lines["Fewest rows to reach it"] = f"{frontier[0].rows:,}"
            lines["Least time to reach it"] = duration(frontier[-1].seconds)
        return lines

    def figure(self) -> "Figure":
        canvas, (errors, times) = charts(
            ("Error", "Labelled rows", "Wrong answers"),
            (f"Time to reach {self.target_error:.1%}", "Labelled rows", "Seconds"),
        )
        lines = []
        for name, marker in zip(self._names, cycle("osD^vPX")):
            done = [each for each in self.points if each.learner == name and not each.note]
            rows = [each.rows for each in done]
            lines += errors.plot(rows, [each.error or 0 for each in done], marker=marker, ms=4)
            reaching = [each for each in self._reaching if each.learner == name]
            times.scatter(
                *_coordinates(reaching), marker=marker, color=lines[-1].get_color(), zorder=3
            )
        target = errors.axhline(self.target_error, color="0.3", linestyle=":")
        lines += [
            target,
            *times.step(*_coordinates(self.frontier), where="post", color="0.75", lw=4),
        ]
        errors.set_ylim(bottom=0)
        errors.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        errors.set_xscale("log")
        times.sharex(errors)
        errors.xaxis.set_major_formatter("{x:,.0f}")
        if self.frontier:
            times.set_yscale("log")
        names = [*map(literal, self._names), "target", "frontier"]
        canvas.legend(lines, names, frameon=False, loc="outside lower center", ncols=6)
        return canvas

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(point.learner for point in self.points))

    @property
    def _reaching(self) -> list[Measurement]:
        target = self.target_error
        return [each for each in self.points if each.error is not None and each.error <= target]

    def _conclusion(self) -> Iterator[Block]:
        target, frontier = f"{self.target_error:.1%}", self.frontier
        if not frontier:
            yield (
                f"Nothing reached {target}: the least error is {self.error():.1%}. "
                "Raise the target, or try more rows, more time or other learners."
            )
            return
        why = " (the least seen, plus one point)" * (self.chosen_error is None)
        yield f"The frontier at an error of {target}{why}:"
        priced, rated = self.price_per_label is not None, self.true_for is not None
        lines = [
            [each.learner, f"{each.rows:,}", duration(each.seconds), f"{each.error:.1%}"]
            + [percent(each.recall), percent(each.precision)] * rated
            + [money(self.cost(each))] * priced
            for each in frontier
        ]
        header = ["learner", "rows", "time", "error", *["recall", "precision"] * rated]
        yield Grid(header + ["cost"] * priced, lines)
        few, quick = frontier[0], frontier[-1]
        if few is quick:
            yield f"There is no trade: {few.learner} needs fewest rows, and none is much faster."
        else:
            more, less = quick.rows / few.rows, few.seconds / quick.seconds
            yield f"From first to last, {more:,.1f}× the rows buy {less:,.1f}× the speed."
        if best := self.cheapest:
            yield (
                f"Cheapest: {best.learner} on {best.rows:,} rows, for {money(self.cost(best))}, "
                f"at {self.price_per_label:g} a label and {self.price_per_second:g} a second."
            )


def _fits(point: Measurement, rows: float, seconds: float) -> bool:
    return point.rows <= rows and point.seconds <= seconds


def _coordinates(points: list[Measurement]) -> tuple[list[int], list[float]]:
    return [point.rows for point in points], [point.seconds for point in points]


def _cell(point: Measurement) -> str:
    if point.note:
        return "out of time" if point.note == TIMED_OUT else "failed"
    return f" {point.error:.1%} in {duration(point.seconds)}"
