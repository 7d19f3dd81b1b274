"""Pictures of results. Those that hold users' names are data, which a page lays out as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from askless.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_BARS = 20
_MAX_STEPS = 40


class Bar(NamedTuple):
    name: str
    share: float
    """Of the full width."""
    text: str
    shadow: float = 0.0
    """The share to compare it with, drawn thinly beneath."""


@dataclass(frozen=True)
class Bars:
    title: str
    caption: str
    bars: list[Bar]
    funnel: bool = False


class DrawnBranch(NamedTuple):
    """A check, and what follows each outcome: another branch, or the words that end it."""

    ask: str
    if_true: "DrawnBranch | str"
    if_false: "DrawnBranch | str"


@dataclass(frozen=True)
class Branching:
    title: str
    caption: str
    root: DrawnBranch


Picture: TypeAlias = "Bars | Branching | Figure"


def spending(costs: Mapping[str, float], written: Mapping[str, float] | None = None) -> Bars:
    """Each check's and resource's share of the cost, most expensive first."""
    others = written or {}
    names = sorted(costs, key=lambda name: (-costs[name], -others.get(name, 0)))
    parts = [(name, costs[name], others.get(name, 0.0)) for name in names]
    if len(rest := parts[_MAX_BARS:]) > 1:
        _, ours, theirs = zip(*rest, strict=True)
        parts[_MAX_BARS:] = [(f"{len(rest):,} others", sum(ours), sum(theirs))]
    total = sum(costs.values()) or 1
    widest = max((max(ours, theirs) for _, ours, theirs in parts), default=0) or 1
    bars = [Bar(name, a / widest, f"{a / total:.1%}", b / widest) for name, a, b in parts]
    caption = "Each one's share of the total."
    if written:
        caption += " The thin grey bar is what it costs in the order written."
    return Bars("Where the cost goes", caption, bars)


def funnel(order: Sequence[str], asked: Mapping[str, float], caption: str) -> Bars:
    """An order of checks, each as wide as the share of items that ask it."""
    bars = [Bar(name, asked[name], f"{asked[name]:.1%}") for name in order[:_MAX_STEPS]]
    if len(order) > len(bars):
        caption += f" These are the first {len(bars)} of {len(order):,} checks."
    return Bars("The order of the checks", caption, bars, funnel=True)


def chart(title: str, across: str, up: str) -> "tuple[Figure, Axes]":
    """An empty chart in the style that they all share."""
    canvas, (axes,) = charts((title, across, up))
    return canvas, axes


def charts(*panels: tuple[str, str, str]) -> "tuple[Figure, list[Axes]]":
    """Several, side by side."""
    size = 4.5 + 2.5 * len(panels), 4.2
    canvas = require("matplotlib.figure", "plot").Figure(figsize=size, layout="constrained")
    row = list(canvas.subplots(1, len(panels), squeeze=False)[0])
    for axes, (title, across, up) in zip(row, panels, strict=True):
        axes.set(xlabel=across, ylabel=up)
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
    return canvas, row


def literal(text: str) -> str:
    """Users' text for Matplotlib, which would read a formula between dollar signs."""
    return text.replace("$", r"\$")
