"""Rule files: a learned rule as data, with its thresholds and its prices."""

from graphlib import TopologicalSorter
from typing import Annotated, Literal

from msgspec import Meta, Struct

Kind = Literal["number", "category", "fee"]


class SavedResource(Struct, omit_defaults=True, forbid_unknown_fields=True):
    kind: Kind
    cost: Annotated[float, Meta(ge=0)]
    needs: tuple[str, ...] = ()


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


class SavedRule(Struct, tag_field="format", tag="askless-rule"):
    version: Literal[1]
    rule: str
    true_for: str
    """The label that a true answer stands for."""
    checks: dict[str, SavedCheck]
    resources: dict[str, SavedResource]

    def __post_init__(self) -> None:
        needs = {name: resource.needs for name, resource in self.resources.items()}
        for name in TopologicalSorter(needs).static_order():
            if name not in needs:
                raise ValueError(f'"{name}" is needed, but is not among the resources')
        for name, check in self.checks.items():
            column = self.resources.get(check.column)
            if column is None or not check.suits(column.kind):
                raise ValueError(f'the check "{name}" has no column of the kind that it tests')
