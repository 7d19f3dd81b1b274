"""A plan as people read it: what to ask, what that costs, and how far to trust the figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from askless.reports.pictures import Branching, DrawnBranch, Picture, funnel, spending
from askless.reports.views import Block, Grid, View, abridged, times
from askless.reports.wording import Lot, counted, is_even

_UNSEEN = "  on items left out of planning"


@dataclass(frozen=True)
class Branch:
    """A check, and the number of the branch that follows each outcome. None ends the tree."""

    ask: str
    if_false: int | None
    if_true: int | None


@dataclass(frozen=True)
class Usage:
    """One check or resource: the share of items that call it in the order, and its mean costs."""

    asked: float
    cost: float
    written_cost: float


@dataclass(frozen=True, kw_only=True, repr=False)
class PlanReport(View):
    """Every cost is a mean for one item."""

    method: str
    guarantee: str | None
    """What is proven on the input, or None if nothing is."""
    order: list[str]
    """Every check once. Those that no longer matter are skipped when it runs."""
    expected_cost: float
    """The order's cost on the input."""
    written_cost: float
    lower_bound: float
    """No method pays less on the input, since every answer needs a certificate."""
    tree: list[Branch] | None = None
    """If there is one, it runs from branch 0, and the order takes over wherever it ends."""
    tree_cost: float | None = None
    held_out_cost: float | None = None
    """By five-fold cross-validation, for a log of up to 5,000 items with no blanks."""
    held_out_tree_cost: float | None = None
    cost_range: tuple[float, float] | None = None
    """For a log with blanks, bounds on the order's cost whatever the blanks hide.

    There are none if an `always` check has a guard.
    """
    estimated: bool = False
    """Whether the plan's or the written order's cost comes from a model's random draws."""
    basis: str
    """What the input was."""
    assumptions: list[str]
    usage: dict[str, Usage] = field(default_factory=dict)
    """For each check and resource, the share of items that call it, and its two costs."""

    @property
    def saving(self) -> float | None:
        """The written order's cost over that of the plan as it runs. None if that is zero."""
        return self._saving(self._cost)

    def blocks(self) -> Iterator[Block]:
        lot = Lot.suiting(self._cost)
        cost = f"{'about ' * self.estimated}{lot.cost(self._cost)} {lot}"
        if len(self.order) == 1:
            yield f"The rule has one check, so there is no order to choose. It costs {cost}."
            yield "To ask it less often, give it features and an error budget."
            return
        if self.saving is None:
            yield f"The plan costs {cost}."
        elif is_even(self.saving):
            yield f"The plan costs {cost}, about the same as the order written."
        elif self.saving < 1:
            yield f"The plan costs {cost}, which is more than the order written."
        else:
            yield f"The plan costs {cost}, a saving of {times(self.saving)} over the order written."
        yield from self._steps()
        yield self._table(lot)
        yield "No plan can beat perfect foresight, which asks only what settles each item."
        yield f"Proven: {self.guarantee}" if self.guarantee else "A cheaper plan may exist."
        if self.cost_range:
            low, high = map(lot.cost, self.cost_range)
            yield f"Whatever the log's blanks hide, the order costs from {low} to {high} {lot}."
        yield f'This was planned from {self.basis}, by the method "{self.method}".'
        yield from (f"Assumed: {assumption}" for assumption in self.assumptions)

    def headlines(self) -> dict[str, str]:
        lot = Lot.suiting(self._cost)
        figures = {
            f"As written, {lot}": lot.cost(self.written_cost),
            f"As planned, {lot}": lot.cost(self._cost),
        }
        if self.saving and not is_even(self.saving):
            figures["Saving"] = times(self.saving)
        return figures

    def pictures(self) -> Iterator[Picture]:
        if root := self._drawn_tree():
            yield Branching("The decision tree", "What to ask after each outcome.", root)
        if len(self.order) == 1:
            return
        usage = self.usage.items()
        asked = {name: each.asked for name, each in usage}
        caption = "The share of items that need each check"
        yield funnel(self.order, asked, f"{caption}{', without the tree' * bool(self.tree)}.")
        written = {name: each.written_cost for name, each in usage}
        yield spending({name: each.cost for name, each in usage}, written)

    @property
    def _cost(self) -> float:
        return self.expected_cost if self.tree_cost is None else self.tree_cost

    def _saving(self, cost: float) -> float | None:
        return self.written_cost / cost if cost else None

    def _drawn_tree(self) -> DrawnBranch | None:
        """The tree with its answers, which only the rule can give."""
        return None

    def _steps(self) -> Iterator[str]:
        if not self.tree:
            yield f"Ask in this order, until the answer is settled: {abridged(self.order)}."
            return
        if root := self._drawn_tree():
            yield f"Follow this decision tree. First ask {root.ask}."
            yield from _outline(root, "  ")
        else:
            yield f"It follows a decision tree of {counted(len(self.tree), 'step')}."
        yield f"Where an outcome is unknown, go on in this order: {abridged(self.order)}."

    def _table(self, lot: Lot) -> Grid:
        costs = [
            ("the order written", self.written_cost),
            ("the planned order", self.expected_cost),
            (_UNSEEN, self.held_out_cost),
            ("the decision tree", self.tree_cost),
            (_UNSEEN, self.held_out_tree_cost),
            ("perfect foresight", self.lower_bound),
        ]
        rows = [
            [label, lot.cost(cost), times(self._saving(cost))]
            for label, cost in costs
            if cost is not None
        ]
        return Grid(["way of asking", f"{'estimated ' * self.estimated}cost {lot}", "saving"], rows)


def _outline(branch: DrawnBranch, indent: str) -> Iterator[str]:
    for outcome, then in (("true", branch.if_true), ("false", branch.if_false)):
        if isinstance(then, str):
            yield f"{indent}If {outcome}, {then}."
        else:
            yield f"{indent}If {outcome}, ask {then.ask}."
            yield from _outline(then, f"{indent}  ")
