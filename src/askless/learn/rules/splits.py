"""Reach a class by a few rules, each of which splits the classes that are still possible in two.

Classes are numbered. Two need one split, and each further class needs one more.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from askless.api.learned import build_rule
from askless.files.rules import SavedRule

Classes = tuple[int, ...]

_MOST_PATTERNS = 256


class Split(NamedTuple):
    if_true: Classes
    if_false: Classes
    rule: str = "false"

    @property
    def among(self) -> Classes:
        return tuple(sorted(self.if_true + self.if_false))

    def toward(self, answer: int) -> "Split":
        """With a rule that asks nothing, and sends every row toward one class."""
        return self._replace(rule="true" if answer in self.if_true else "false")


def plan_splits(counts: Sequence[int], positive: Classes) -> Iterator[Split]:
    """The positive classes from the rest, and then on each side the commonest from the others.

    Taking the commonest first lets most rows stop early.

    >>> [split[:2] for split in plan_splits([5, 10, 85], positive=(0, 1))]
    [((0, 1), (2,)), ((1,), (0,))]
    """
    negative = tuple(each for each in range(len(counts)) if each not in positive)
    yield Split(positive, negative)
    for side in positive, negative:
        while len(side) > 1:
            commonest = max(side, key=counts.__getitem__)
            side = tuple(each for each in side if each != commonest)
            yield Split((commonest,), side)


@dataclass
class Route:
    """One row's way through the splits."""

    row: Mapping[str, object]
    possible: Classes
    branch: tuple[bool, ...] = ()
    """The outcome of each check that was asked. Their order is fixed, so this says which."""
    asked: tuple[str, ...] = ()
    paid: set[str] = field(default_factory=set)
    fees: float = 0.0

    @property
    def answer(self) -> int:
        return self.possible[0]


def common_patterns(routes: Iterable[Route], checks: Iterable[str]) -> dict[str, float]:
    """How many rows gave each of the commonest patterns of outcomes."""
    counts, names = Counter((route.asked, route.branch) for route in routes), list(checks)
    patterns: dict[str, float] = {}
    for (asked, branch), rows in counts.most_common(_MOST_PATTERNS):
        symbols = {name: "01"[outcome] for name, outcome in zip(asked, branch, strict=True)}
        patterns["".join(symbols.get(name, "-") for name in names)] = rows
    return patterns


def follow(split: Split, saved: SavedRule, routes: Iterable[Route]) -> None:
    """Take the rows that have reached a split through it. A column is paid for only once."""
    among = split.among
    reached = [route for route in routes if route.possible == among]
    decisions = build_rule(replace(saved, rule=split.rule)).decisions(each.row for each in reached)
    for route, decision in zip(reached, decisions, strict=True):
        route.possible = split.if_true if decision else split.if_false
        route.branch += tuple(bool(decision.values[name]) for name in decision.asked)
        route.asked += decision.asked
        for name in decision.values:
            if name in saved.resources and name not in route.paid:
                route.paid.add(name)
                route.fees += saved.resources[name].cost
