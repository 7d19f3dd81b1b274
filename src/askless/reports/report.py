"""What a rule has asked, spent and saved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from askless.reports.budget import BudgetReport
from askless.reports.joins import JoinReport
from askless.reports.labels import Confusion, LabelReport, label_bars, label_blocks
from askless.reports.pictures import Picture, funnel, spending
from askless.reports.views import Block, Grid, View, duration, times
from askless.reports.wording import Lot, counted, is_even, money

_MAX_ROWS = 60
_WIDE_RANGE = 1.1  # A narrower range adds nothing to the estimate.
_NOTABLE_SHARE = 0.01
_FOR_LABELS = {"true": "labelled", "check": "question"}
_FOR_JOINS = {"true": "matching", "false": "not", "item": "candidate"}
_OWN_WORK = "stand-in"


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
    seconds: float | None = None
    """The time that its calls took, if they had no price. `cost` is then what that is worth."""


@dataclass(frozen=True, kw_only=True)
class ResourceReport:
    fetched: int
    failed: int
    cost: float
    seconds: float | None = None
    is_feature: bool = False
    """Whether only the stand-in needs it."""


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
    spent_aside: float = 0.0
    """The part of `spent` that went on features of one goal, such as a join's embeddings."""
    cache_hits: int = 0
    cache_saved: float = 0.0
    """What the results that came from the cache had cost to buy."""
    feature_failures: int = 0
    """How many times a feature failed. Each cost its item the chance of a shortcut."""
    labels: list[LabelReport] | None = None
    """For a labeller, whose labelled items count as true in `answers`."""
    confusions: list[Confusion] = field(default_factory=list)
    join: JoinReport | None = None
    """For the latest join, whose items are pairs."""
    currency: str = ""
    """It is "$" where all the prices were looked up."""

    def blocks(self) -> Iterator[Block]:
        yield from self.lead()
        yield from self.notes_on_bill()
        if self.join:
            calls = sum(each.asked for each in self.checks.values())
            yield from self.join.blocks(None if self.undecided else calls)
        if self.labels:
            are_exact = not (self.budget and self.budget.shortcuts)
            yield from label_blocks(self.labels, self.confusions, are_exact=are_exact)
        if len(self._units) > 1:
            yield from self._table()
        if self.budget:
            yield from self.budget.blocks()
        if self.feature_failures:
            yield (
                f"The features could not be read for {counted(self.feature_failures, 'item')}, "
                "so those were asked in full. Decision.errors has the cause."
            )

    def lead(self) -> Iterator[str]:
        """The answer, the bill, the saving and the promise."""
        if self.undecided:
            yield (
                f"The spending cap of {self._cost(self.max_spend or 0)} was reached, and left "
                f"{counted(self.undecided, self._word('item'))} undecided."
            )
        yield self._answer()
        if self.items or self.spent:
            yield self.bill()
        yield from self._saving()
        if self.budget:
            yield self.budget.verdict(self.answers["true"] + self.answers["false"])

    def bill(self) -> str:
        each = self.spent / max(self.items - self.undecided, 1)
        calls = sum(check.asked for check in self.checks.values())
        if self._is_timed:
            rate = f", or {duration(each)} per item" * (self.items > 1)
            return f"{counted(calls, 'call')} took {duration(self.spent)}{rate}."
        if not self._paid:
            return "Spent nothing."
        lot, calls = Lot.suiting(each), sum(e.asked for e in self.checks.values() if _is_paid(e))
        calls += sum(e.fetched for e in self.resources.values() if _is_paid(e) and not e.is_feature)
        on = f" on {counted(calls, 'call')}" * bool(calls)
        rate = f", or {self._cost(each * lot.items)} {lot}" * (self.items > 1)
        return f"Spent {self._cost(self.spent)}{on}{rate}."

    def headlines(self) -> dict[str, str]:
        figures = {"Undecided at the cap": f"{self.undecided:,}"} if self.undecided else {}
        figures |= {
            f"{self._word('item').title()}s": f"{self.items:,}",
            self._word("true").title(): f"{self.answers['true']:,}",
        }
        if self.answers["failed"]:
            figures["Failed"] = f"{self.answers['failed']:,}"
        figures["Spent"] = self._cost(self.spent) if self._paid or self._is_timed else "0"
        if self.max_spend is not None:
            figures["Spending cap"] = self._cost(self.max_spend)
        if (saving := self._shown_saving) and not is_even(saving):
            figures["Saving" if len(self.checks) == 1 else "Estimated saving"] = times(saving)
        if self.budget:
            figures["Wrong answers, at most"] = self.budget.wrong_share
        return figures

    def pictures(self) -> Iterator[Picture]:
        if self.labels:
            yield label_bars(self.labels)
        if len(self._units) > 1:
            yield spending({name: unit.cost for name, unit in self._units.items()})
        if len(self.checks) > 1:
            asked = {name: each.asked / max(self.items, 1) for name, each in self.checks.items()}
            caption = "As it stood at the end, with the share of items that needed each check."
            yield funnel(self.order, asked, caption)
        if self.budget and self.budget.shortcuts and len(self.budget.share_asked) > 1:
            yield self.budget.figure()

    @property
    def baseline(self) -> str:
        """What savings are measured against."""
        if len(self.checks) == 1:
            return f"asking about every {self._word('item')}"
        return "asking in the order written"

    @property
    def _units(self) -> dict[str, CheckReport | ResourceReport]:
        """Features that cost next to nothing are left out."""
        shown = {
            "askless's own learning" if name == _OWN_WORK else name: each
            for name, each in self.resources.items()
            if not each.is_feature or each.failed or each.cost > _NOTABLE_SHARE * self.spent
        }
        return {**self.checks, **shown}

    @property
    def _is_timed(self) -> bool:
        return self.unit == "seconds"

    @property
    def _paid(self) -> float:
        """What was spent in money, leaving out the worth of time."""
        units: dict[str, CheckReport | ResourceReport] = {**self.checks, **self.resources}
        priced = (unit.cost for unit in units.values() if unit.seconds is None)
        return sum(priced) + self.spent_on_earlier_versions

    @property
    def _shown_saving(self) -> float | None:
        """None for unfinished work, and where it would compare only free checks' time."""
        is_telling = (self._paid or self._is_timed) and not self.undecided
        return self.estimated_saving if is_telling else None

    def _word(self, word: str) -> str:
        """As it should read for a labeller, or for a join."""
        is_join = self.join and self.items < 2 * self.join.candidates
        words = _FOR_JOINS if is_join else {} if self.labels is None else _FOR_LABELS
        return words.get(word, word)

    def _answer(self) -> str:
        items = counted(self.items, self._word("item"))
        if not self.items:
            return "No items have been decided yet."
        if self.labels and self.answers["true"] == self.items:
            return f"Labelled {items}, with {counted(len(self.labels), 'label')}."
        unknown = self.answers["unknown"] - self.undecided
        kinds = self.answers | {"unknown": unknown, "undecided": self.undecided}
        return (
            f"{items}: {', '.join(f'{n:,} {self._word(kind)}' for kind, n in kinds.items() if n)}."
        )

    def notes_on_bill(self) -> Iterator[str]:
        least, for_time = _NOTABLE_SHARE * self.spent, self.spent - self._paid - self.spent_aside
        paid = (e.cost for e in self.resources.values() if e.is_feature and _is_paid(e))
        features = self.spent_aside + sum(paid)
        has_money = bool(self._paid) and not self._is_timed
        parts = {
            "embeddings or other features": features * (features >= least),
            "this machine's time": for_time * (has_money and for_time >= least),
            "failed calls, which may not be billed": self.assumed_for_failures,
            "checks that have since been changed or removed": self.spent_on_earlier_versions,
        }
        for what, cost in parts.items():
            if cost:
                yield f"The bill includes {self._cost(cost)} for {what}."
        if self.spent_before_resuming:
            yield f"Earlier starts of this job spent {self._cost(self.spent_before_resuming)} more."
        if self.max_spend is not None and not self.undecided:
            left = max(self.max_spend - self.spent - self.spent_before_resuming, 0)
            yield f"The spending cap of {self._cost(self.max_spend)} has {self._cost(left)} left."
        if self.cache_hits:
            saved = self._cost(self.cache_saved)
            yield f"The cache gave {counted(self.cache_hits, 'result')}, which saved {saved}."

    def _saving(self) -> Iterator[str]:
        if not (saving := self._shown_saving):
            return
        other_way = f"Even with the cache, {self.baseline}" if self.cache_hits else self.baseline
        other_way = other_way.capitalize()
        if is_even(saving):
            if len(self.checks) > 1:
                yield f"{other_way} would cost about the same."
            return
        cost = self._cost(self.estimated_written_cost)
        verdict = f"so the saving is {times(saving)}" if saving > 1 else "which is less"
        yield f"{other_way} would {'take' if self._is_timed else 'cost'} about {cost}, {verdict}."
        least, most = self.least_saving, self.most_saving
        if saving > 1 and least and most and most > _WIDE_RANGE * least:
            yield (
                f"The true saving is between {times(least)} and {times(most)}, depending on what "
                "the skipped checks would have said."
            )

    def _table(self) -> Iterator[Block]:
        units = self._units.values()
        rare = [kind for kind in ("unknown", "failed") if any(getattr(u, kind, 0) for u in units)]
        counts = ["asked", *["true", "false"] * (self.labels is None), *rare, "skipped"]
        dearest = sorted(self.order, key=lambda name: -self.checks[name].cost)
        shown = set(dearest[:_MAX_ROWS])
        rows = [
            [name, *(f"{getattr(check, count):,}" for count in counts), self._cost_of(check)]
            for name in self.order
            if name in shown and (check := self.checks[name])
        ]
        for name, each in self._units.items():
            if isinstance(each, ResourceReport):
                cells = {"asked": f"{each.fetched:,}", "failed": f"{each.failed:,}"}
                name += " (shared)" * (not each.is_feature)
                rows.append([name, *(cells.get(e, "") for e in counts), self._cost_of(each)])
        title = "checks, in order" if len(self.checks) > 1 else self._word("check")
        yield Grid([title, *counts[:-1], "not asked", "time" if self._is_timed else "cost"], rows)
        if len(dearest) > len(shown):
            yield f"The {len(dearest) - len(shown):,} checks that cost least are not shown."

    def _cost_of(self, unit: CheckReport | ResourceReport) -> str:
        if unit.seconds is None or self._is_timed:
            return self._cost(unit.cost)
        return f"free ({duration(unit.seconds)})"

    def _cost(self, cost: float) -> str:
        return duration(cost) if self._is_timed else money(cost, self.currency)


def _is_paid(unit: CheckReport | ResourceReport) -> bool:
    return unit.cost > 0 and unit.seconds is None
