"""Plan files. Checks go by name, so a plan fits any rule that has them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from askless.reports.plan import PlanReport

Patterns = dict[Annotated[str, Meta(pattern=r"^[01?!-]*\Z")], Annotated[float, Meta(ge=0, le=1e15)]]
"""How many items had each row of outcomes, with a character for each check in the plan's order."""


class SavedPlan(Struct, tag_field="format", tag="askless-plan"):
    version: Literal[1]
    plan: PlanReport
    patterns: Patterns

    def __post_init__(self) -> None:
        order, tree = self.plan.order, self.plan.tree or []
        if len(names := set(order)) < len(order):
            raise ValueError("the order names a check twice")
        if any(len(pattern) != len(order) for pattern in self.patterns):
            raise ValueError("a pattern does not have one character for each check")
        for number, branch in enumerate(tree):
            following = [each for each in (branch.if_false, branch.if_true) if each is not None]
            if branch.ask not in names or not all(number < each < len(tree) for each in following):
                raise ValueError(f"branch {number} must ask a check and lead to later branches")
