"""Unfolds a decision tree for people to read, down to the rule's answers."""

from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE, Outcomes
from askless.logic.status import Status
from askless.planning.tree import Tree
from askless.reports.pictures import DrawnBranch

_MAX_CHECKS = 15
_ANSWERS = ("false", "unknown", "true")


def draw_tree(tree: Tree, formula: Formula) -> DrawnBranch | None:
    """As many whole levels as fit. Each path is followed, since a shared fork's answers vary."""

    def following(status: Status, check: int) -> list[Status]:
        return [Status(formula, status.outcomes.after(check, o), status) for o in (TRUE, FALSE)]

    def draw(level: list[Status], room: int) -> list[DrawnBranch | str]:
        asking = {at: c for at, each in enumerate(level) if (c := tree.choose(each)) is not None}
        drawn: list[DrawnBranch | str] = [_ending(status) for status in level]
        if 0 < len(asking) <= room:
            below = [each for at, check in asking.items() for each in following(level[at], check)]
            ends = iter(draw(below, room - len(asking)))
            for at, check in asking.items():
                drawn[at] = DrawnBranch(formula.names[check], next(ends), next(ends))
        return drawn

    [root] = draw([Status(formula, Outcomes())], _MAX_CHECKS)
    return None if isinstance(root, str) else root


def _ending(status: Status) -> str:
    if status.value is None:
        return "more checks follow (not shown)"
    return f"the answer is {_ANSWERS[status.value]}"
