"""Rule files: a learned rule as data, with its thresholds and its prices."""

from graphlib import TopologicalSorter
from typing import Annotated, Final, Literal

from msgspec import Meta, Struct

NEWEST: Final = 2
"""Version 1 is the same without `categories` and `splits`."""

Kind = Literal["number", "category", "fee"]
Rows = Annotated[float, Meta(ge=0, le=1e18)]


class SavedResource(Struct, omit_defaults=True, forbid_unknown_fields=True):
    kind: Kind
    cost: Annotated[float, Meta(ge=0)]
    needs: tuple[str, ...] = ()
    categories: tuple[str, ...] | None = None
    """Those that it was learned from."""


class SavedCheck(Struct, omit_defaults=True, forbid_unknown_fields=True):
    column: str
    test: Literal["<=", ">", "=", "missing"]
    value: float | str | None = None

    def suits(self, kind: Kind) -> bool:
        if self.test == "missing":
            return kind != "fee"
        if kind == "category":
            return self.test == "=" and isinstance(self.value, str)
        return kind == "number" and isinstance(self.value, float)


class SavedSplit(Struct, forbid_unknown_fields=True):
    """A rule for the rows that may still be of any of these classes."""

    rule: str
    if_true: tuple[str, ...]
    if_false: tuple[str, ...]


class SavedRule(Struct, tag_field="format", tag="askless-rule", omit_defaults=True):
    version: Literal[1, 2]
    rule: str
    true_for: str
    """The label that a true answer stands for."""
    checks: dict[str, SavedCheck]
    resources: dict[str, SavedResource]
    splits: tuple[SavedSplit, ...] = ()
    """How one of several classes is reached. The first has `rule` itself."""
    patterns: dict[Annotated[str, Meta(pattern=r"^[01-]*\Z")], Rows] = {}
    """The training rows by their outcomes, a character for each of `checks`. `next` uses them."""

    def __post_init__(self) -> None:
        needs = {name: resource.needs for name, resource in self.resources.items()}
        for name in TopologicalSorter(needs).static_order():
            if name not in needs:
                raise ValueError(f'"{name}" is needed, but is not among the resources')
        for name, check in self.checks.items():
            column = self.resources.get(check.column)
            if column is None or not check.suits(column.kind):
                raise ValueError(f'the check "{name}" has no column of the kind that it tests')
        if any(len(pattern) != len(self.checks) for pattern in self.patterns):
            raise ValueError("a pattern does not have one character for each check")
        groups = [sorted(side) for each in self.splits for side in (each.if_true, each.if_false)]
        divided = [sorted(each.if_true + each.if_false) for each in self.splits[1:]]
        if sorted(group for group in groups if len(group) != 1) != sorted(divided):
            raise ValueError("the splits do not lead to one class each")
