"""Decision trees: plans whose next check depends on the outcomes so far."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from askless.logic.formula import Formula, Gate
from askless.logic.outcomes import FALSE, TRUE, UNASKED, Outcomes, members
from askless.logic.status import Status
from askless.planning.methods.shapes import Unsupported
from askless.planning.plans import Order

MAX_BRANCHES = 20_000


class Fork(NamedTuple):
    """A check, and the index of the fork that follows each of its outcomes."""

    check: int
    false: int | None
    true: int | None


@dataclass(frozen=True)
class Tree:
    """Starts at its first fork, and each leads to later ones. Equal branches are kept once."""

    forks: tuple[Fork, ...]
    fallback: Order
    """Takes over where the forks end, and after an outcome that is neither true nor false."""

    @property
    def order(self) -> tuple[int, ...]:
        return self.fallback.order

    def choose(self, status: Status) -> int | None:
        index = self.locate(status.outcomes)
        if index is not None and status.askable >> self.forks[index].check & 1:
            return self.forks[index].check
        return self.fallback.choose(status)

    def locate(self, outcomes: Outcomes) -> int | None:
        """The fork that some outcomes lead to, unless they leave the tree."""
        index = 0 if self.forks else None
        while index is not None:
            check, false, true = self.forks[index]
            if (outcome := outcomes.of(check)) == UNASKED:
                break
            index = true if outcome == TRUE else false if outcome == FALSE else None
        return index


def build_tree(
    formula: Formula,
    choose: Callable[[Status], int | None],
    fallback: Order,
    key: Callable[[Status], Hashable] = lambda status: status.outcomes,
) -> Tree:
    """Expand a policy into a tree. Statuses with the same `key` share a subtree."""
    forks: dict[Fork, int] = {}
    indices: dict[Hashable, int | None] = {}
    # A stack in place of recursion, since a branch can be as long as the rule.
    stack = [Status(formula, Outcomes())]
    while stack:
        status = stack[-1]
        check = next(members(status.wanted), None)
        if check is None and status.askable:
            check = choose(status)
        if check is None:
            indices[key(stack.pop())] = None
            continue
        branches = [Status(formula, status.outcomes.after(check, each)) for each in (FALSE, TRUE)]
        if pending := [branch for branch in branches if key(branch) not in indices]:
            stack += pending
        else:
            fork = Fork(check, *(indices[key(branch)] for branch in branches))
            indices[key(stack.pop())] = forks.setdefault(fork, len(forks))
        if len(indices) > MAX_BRANCHES:
            raise Unsupported(
                f"takes rules whose decision tree has up to {MAX_BRANCHES:,} branches"
            )

    def flipped(index: int | None) -> int | None:
        return None if index is None else len(forks) - 1 - index

    rooted = (Fork(check, flipped(false), flipped(true)) for check, false, true in reversed(forks))
    return Tree(tuple(rooted), fallback)


def residual_key(status: Status) -> Hashable:
    """A key that is equal for statuses that leave the same rule to decide."""
    formula, outcomes = status.formula, status.outcomes
    if formula.guards or formula.always:
        return outcomes

    def trues(gate: Gate) -> int:
        nested = (weight for node, weight in gate.nodes.items() if status.range(node)[0] == TRUE)
        return gate.weigh(outcomes.true, outcomes.false) + sum(nested)

    return status.askable, *(
        (gate, trues(gate))
        for gate in formula.nodes
        if isinstance(gate, Gate)
        and formula.mentions(gate) & status.askable
        and status.range(gate) == (FALSE, TRUE)
    )
