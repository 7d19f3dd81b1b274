"""A plan as people read it: what to ask, what that costs, and how far to trust the figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from askless.reports.pictures import Branching, DrawnBranch, Picture, funnel, spending
from askless.reports.views import Block, Grid, View, abridged, figure, times

_MAX_LINES = 24
_LEVELS_DRAWN = 4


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
    """The cost of this method's orders on items that they were not planned on."""
    held_out_tree_cost: float | None = None
    cost_range: tuple[float, float] | None = None
    """For a log with blanks, bounds on the order's cost whatever the blanks hide."""
    estimated: bool = False
    """Whether the plan's or the written order's cost comes from a model's random draws."""
    basis: str
    assumptions: list[str]
    usage: dict[str, Usage] = field(default_factory=dict)

    @property
    def saving(self) -> float | None:
        """The written order's cost over that of the plan as it runs. None if that is zero."""
        return self._saving(self.expected_cost if self.tree_cost is None else self.tree_cost)

    def blocks(self) -> Iterator[Block]:
        yield f"Planned from {self.basis}, by the method {self.method}"
        costs = {
            "written order": self.written_cost,
            "planned order": self.expected_cost,
            "planned order, held out": self.held_out_cost,
            "decision tree": self.tree_cost,
            "decision tree, held out": self.held_out_tree_cost,
            "lower bound": self.lower_bound,
        }
        rows = [
            [label, figure(cost), times(self._saving(cost))]
            for label, cost in costs.items()
            if cost is not None
        ]
        title = "estimated cost an item" if self.estimated else "cost an item"
        yield Grid(["", title, "saving over written"], rows)
        yield f"Order: {abridged(self.order)}"
        if self.tree:
            yield from _tree_blocks(self.tree)
        yield f"Guarantee: {self.guarantee or 'none applies.'}"
        if self.cost_range:
            low, high = map(figure, self.cost_range)
            yield f"Whatever the blanks hide, the order costs from {low} to {high} on this log."
        yield from (f"Assumed: {assumption}" for assumption in self.assumptions)

    def headlines(self) -> dict[str, str]:
        return {
            "Written order, an item": figure(self.written_cost),
            "Planned order": figure(self.expected_cost),
            **({} if self.tree_cost is None else {"Decision tree": figure(self.tree_cost)}),
            "Lower bound": figure(self.lower_bound),
            "Saving": times(self.saving),
        }

    def pictures(self) -> Iterator[Picture]:
        usage = self.usage.items()
        written = {name: each.written_cost for name, each in usage}
        yield spending({name: each.cost for name, each in usage}, written)
        asked = {name: each.asked for name, each in usage}
        yield funnel(self.order, asked, "The order, and the share of items that ask each check.")
        if self.tree:
            caption = f"Its first {_LEVELS_DRAWN} levels. The order asks whatever it leaves open."
            yield Branching("The decision tree", caption, _draw_branch(self.tree, 0, _LEVELS_DRAWN))

    def _saving(self, cost: float) -> float | None:
        return self.written_cost / cost if cost else None


def _draw_branch(tree: list[Branch], number: int, levels: int) -> DrawnBranch:
    def after(next: int | None) -> DrawnBranch | str:
        if next is None:
            return "the tree ends"
        return _draw_branch(tree, next, levels - 1) if levels > 1 else f"on to step {next}"

    branch = tree[number]
    return DrawnBranch(branch.ask, after(branch.if_true), after(branch.if_false))


def _tree_blocks(tree: list[Branch]) -> Iterator[Block]:
    def step(branch: int | None) -> str:
        return "-" if branch is None else f"step {branch}"

    rest = f" (the first {_MAX_LINES} of {len(tree):,} steps)" if len(tree) > _MAX_LINES else ""
    yield f"The tree runs first{rest}. After a dash, the order asks whatever still matters."
    rows = [
        [f"{number}. {branch.ask}", step(branch.if_false), step(branch.if_true)]
        for number, branch in enumerate(tree[:_MAX_LINES])
    ]
    yield Grid(["step", "if false", "if true"], rows)
