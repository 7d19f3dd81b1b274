"""What a rule has asked, spent and saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True, kw_only=True)
class BudgetReport:
    """The ledger of this rule's own stream, added to those of the jobs that it ran on workers."""

    max_error: float | None
    min_precision: float | None
    min_recall: float | None
    confidence: float
    streams: int = 1
    """Each job is a stream, as are the rule's own answers. The confidence is for each alone."""
    answers: int
    shortcuts: int
    audits: int
    catches: int
    """Audits that found the shortcut wrong. Their items got the exact answer."""
    mistakes_bound: int
    """With the stated confidence, no more wrong answers than this have gone out."""
    audit_rate: float | None
    """None while every answer is exact."""
    skipping: list[str]
    warning: str | None

    def blocks(self) -> Iterator[Block]:
        terms = {
            "at most {} wrong": self.max_error,
            "precision at least {}": self.min_precision,
            "recall at least {}": self.min_recall,
        }
        stated = [
            text.format(f"{100 * share:g}%") for text, share in terms.items() if share is not None
        ]
        yield f"Error budget: {', '.join(stated)}, with {100 * self.confidence:g}% confidence."
        yield (
            f"{self.shortcuts:,} shortcuts, of which at most {self.mistakes_bound:,} are wrong "
            f"({self.mistakes_bound / max(self.answers, 1):.2%} of {self.answers:,} answers). "
            f"{self.audits:,} audits caught {self.catches:,}."
        )
        if self.streams > 1:
            yield f"These are the totals of {self.streams} streams. The confidence is for each."
        if self.audit_rate is None:
            yield "Answering exactly, until the budget earned so far covers a shortcut."
        else:
            yield f"Skipping, with {self.audit_rate:.1%} audited: {abridged(self.skipping)}"
        if self.warning:
            yield f"Warning: {self.warning}"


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
    checks: dict[str, CheckReport]
    resources: dict[str, ResourceReport]
    budget: BudgetReport | None = None

    def blocks(self) -> Iterator[Block]:
        answers = ", ".join(f"{count:,} {kind}" for kind, count in self.answers.items() if count)
        yield f"{self.items:,} item{'s' * (self.items != 1)}{': ' * bool(answers)}{answers}"
        yield from self._tables()
        yield f"Order ({self.strategy}): {abridged(self.order)}"
        each = f", {self._cost(self.spent / self.items)} an item" if self.items else ""
        yield f"Spent {self._cost(self.spent)}{each}."
        if self.estimated_saving is not None:
            yield (
                f"Estimated saving over the written order: {self.estimated_saving:.2f}× "
                f"(about {self._cost(self.estimated_written_cost)}, if skipped checks would have "
                "behaved as they did when asked)."
            )
        if self.budget:
            yield from self.budget.blocks()

    def headlines(self) -> dict[str, str]:
        return {
            "Items": f"{self.items:,}",
            "True": f"{self.answers['true']:,}",
            "Spent": self._cost(self.spent),
            "Estimated saving": times(self.estimated_saving),
        }

    def pictures(self) -> Iterator[Picture]:
        units: dict[str, CheckReport | ResourceReport] = {**self.checks, **self.resources}
        yield spending({name: unit.cost for name, unit in units.items()})
        asked = {name: check.asked / max(self.items, 1) for name, check in self.checks.items()}
        caption = f"The last order of {self.strategy}, and the share of all items that asked each."
        yield funnel(self.order, asked, caption)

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
