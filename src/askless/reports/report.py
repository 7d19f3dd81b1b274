"""What a rule has asked, spent and saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from askless.reports.budget import BudgetReport
from askless.reports.pictures import Picture, funnel, spending
from askless.reports.views import Block, Grid, View, abridged, duration, figure, times

_MAX_ROWS = 60


@dataclass(frozen=True, kw_only=True)
class CheckReport:
    """`true`, `false`, `unknown`, `failed` and `skipped` add up to the rule's items."""

    asked: int
    true: int
    false: int
    unknown: int
    failed: int
    skipped: int
    decided: int
    """How many certificates it was part of."""
    cost: float


@dataclass(frozen=True, kw_only=True)
class ResourceReport:
    fetched: int
    failed: int
    cost: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(View):
    """Print it, show it in a notebook, or take `to_dict()`."""

    items: int
    answers: dict[str, int]
    """How many items were true, false, unknown and failed."""
    strategy: str
    order: list[str]
    unit: Literal["seconds", "price"]
    spent: float
    estimated_written_cost: float
    estimated_saving: float | None
    """The written order's cost over `spent`. None until something is spent."""
    least_saving: float | None = None
    most_saving: float | None = None
    """The true saving lies between these two, whatever skipped checks would have said."""
    checks: dict[str, CheckReport]
    resources: dict[str, ResourceReport]
    budget: BudgetReport | None = None
    max_spend: float | None = None
    undecided: int = 0
    """How many of the unknown items the spending cap left undecided."""
    assumed_for_failures: float = 0.0
    """The part of `spent` that failed calls were assumed to cost. They may have cost nothing."""
    spent_on_earlier_versions: float = 0.0
    """The part of `spent` that went on checks which have since been changed or removed."""
    spent_before_resuming: float = 0.0
    """What earlier starts of a job spent, where `spent` leaves it out. The cap counts it."""
    cache_hits: int = 0
    cache_saved: float = 0.0
    """What the results that came from the cache had cost to buy."""
    feature_failures: int = 0
    """How many times a feature failed. Each cost its item the chance of a shortcut."""

    def blocks(self) -> Iterator[Block]:
        yield from self._cap()
        answers = ", ".join(f"{count:,} {kind}" for kind, count in self.answers.items() if count)
        yield f"{self.items:,} item{'s' * (self.items != 1)}{': ' * bool(answers)}{answers}"
        yield from self._tables()
        yield f"Order ({self.strategy}): {abridged(self.order)}"
        each = f", {self._cost(self.spent / self.items)} an item" if self.items else ""
        yield f"Spent {self._cost(self.spent)}{each}."
        yield from self._bill()
        yield from self._saving()
        if self.budget:
            yield from self.budget.blocks()
        if self.feature_failures:
            yield (
                f"Features failed {self.feature_failures:,} times, and those items were asked in "
                "full. Decision.errors has the cause."
            )

    def headlines(self) -> dict[str, str]:
        cap = {} if self.max_spend is None else {"Spending cap": self._cost(self.max_spend)}
        return (
            cap
            | ({"Undecided at the cap": f"{self.undecided:,}"} if self.undecided else {})
            | {
                "Items": f"{self.items:,}",
                "True": f"{self.answers['true']:,}",
                "Spent": self._cost(self.spent),
                "Estimated saving": times(self.estimated_saving),
            }
        )

    def pictures(self) -> Iterator[Picture]:
        units: dict[str, CheckReport | ResourceReport] = {**self.checks, **self.resources}
        yield spending({name: unit.cost for name, unit in units.items()})
        asked = {name: check.asked / max(self.items, 1) for name, check in self.checks.items()}
        caption = f"The last order of {self.strategy}, and the share of all items that asked each."
        yield funnel(self.order, asked, caption)
        if self.budget and self.budget.shortcuts:
            yield self.budget.figure()

    def _cap(self) -> Iterator[str]:
        cap = "" if self.max_spend is None else f" (max_spend={self.max_spend:g})"
        if self.undecided:
            yield (
                f"The spending cap{cap} was reached, and left {self.undecided:,} of "
                f"{self.items:,} items undecided."
            )
        elif self.max_spend is not None:
            left = max(self.max_spend - self.spent - self.spent_before_resuming, 0)
            yield f"The spending cap{cap} has {self._cost(left)} left."

    def _bill(self) -> Iterator[str]:
        if self.assumed_for_failures:
            yield (
                f"Of that, {self._cost(self.assumed_for_failures)} is only assumed: it is the "
                "price of calls that failed, which may not have been billed."
            )
        if self.spent_on_earlier_versions:
            earlier = self._cost(self.spent_on_earlier_versions)
            yield f"Of that, {earlier} went on checks that have since been changed or removed."
        if self.spent_before_resuming:
            yield f"Earlier starts of this job spent {self._cost(self.spent_before_resuming)} more."
        if self.cache_hits:
            saved = self._cost(self.cache_saved)
            yield f"The cache gave {self.cache_hits:,} results, which saved {saved}."

    def _saving(self) -> Iterator[str]:
        if self.estimated_saving is not None:
            yield (
                f"Estimated saving over the written order: {self.estimated_saving:.2f}× "
                f"(about {self._cost(self.estimated_written_cost)}, if skipped checks would have "
                "behaved as they did when asked)."
            )
            least, most = f"{self.least_saving:.2f}×", f"{self.most_saving:.2f}×"
            span = least if least == most else f"between {least} and {most}"
            yield f"Whatever they would have said, the saving is {span}."

    def _tables(self) -> Iterator[Block]:
        counts = ["asked", "true", "false", "unknown", "failed", "skipped", "decided"]
        dearest = sorted(self.order, key=lambda name: -self.checks[name].cost)
        shown = set(dearest[:_MAX_ROWS])
        rows = [
            [name, *(f"{getattr(check, count):,}" for count in counts), self._cost(check.cost)]
            for name in self.order
            if name in shown and (check := self.checks[name])
        ]
        yield Grid(["check", *counts, "cost"], rows)
        if len(dearest) > len(shown):
            yield f"The {len(dearest) - len(shown):,} checks that cost least are not shown."
        if self.resources:
            rows = [
                [name, f"{each.fetched:,}", f"{each.failed:,}", self._cost(each.cost)]
                for name, each in self.resources.items()
            ]
            yield Grid(["resource", "fetched", "failed", "cost"], rows)

    def _cost(self, cost: float) -> str:
        return duration(cost) if self.unit == "seconds" else figure(cost)
