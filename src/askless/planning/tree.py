"""Decision trees: plans whose next check depends on the outcomes so far."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from askless.logic.formula import Formula, Gate
from askless.logic.outcomes import FALSE, TRUE, UNASKED, Outcomes, members
from askless.logic.status import Status
from askless.planning.methods.shapes import Unfit
from askless.planning.plans import Order

MOST_FORKS = 20_000


class Fork(NamedTuple):
    """A check, and the place of the fork that follows each of its outcomes."""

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
        place = self.place(status.outcomes)
        if place is not None and status.askable >> self.forks[place].check & 1:
            return self.forks[place].check
        return self.fallback.choose(status)

    def place(self, outcomes: Outcomes) -> int | None:
        """The fork that some outcomes lead to, unless they leave the tree."""
        place = 0 if self.forks else None
        while place is not None:
            check, false, true = self.forks[place]
            if (outcome := outcomes.of(check)) == UNASKED:
                break
            place = true if outcome == TRUE else false if outcome == FALSE else None
        return place


def grow(
    formula: Formula,
    choose: Callable[[Status], int | None],
    fallback: Order,
    alike: Callable[[Status], Hashable] = lambda status: status.outcomes,
) -> Tree:
    """Write out a policy's choices. It must go on in one way from statuses that are `alike`."""
    forks: dict[Fork, int] = {}
    places: dict[Hashable, int | None] = {}
    # A stack in place of recursion, since a branch can be as long as the rule.
    stack = [Status(formula, Outcomes())]
    while stack:
        status = stack[-1]
        check = next(members(status.wanted), None)
        if check is None and status.askable:
            check = choose(status)
        if check is None:
            places[alike(stack.pop())] = None
            continue
        branches = [Status(formula, status.outcomes.after(check, each)) for each in (FALSE, TRUE)]
        if ungrown := [branch for branch in branches if alike(branch) not in places]:
            stack += ungrown
        else:
            fork = Fork(check, *(places[alike(branch)] for branch in branches))
            places[alike(stack.pop())] = forks.setdefault(fork, len(forks))
        if len(places) > MOST_FORKS:
            raise Unfit(f"takes rules whose decision tree has up to {MOST_FORKS:,} branches")

    def flipped(place: int | None) -> int | None:
        return None if place is None else len(forks) - 1 - place

    rooted = (Fork(check, flipped(false), flipped(true)) for check, false, true in reversed(forks))
    return Tree(tuple(rooted), fallback)


def remainder(status: Status) -> Hashable:
    """Equal where true and false outcomes have left the same rule to decide."""
    formula, outcomes = status.formula, status.outcomes
    if formula.guards or formula.always:
        return outcomes

    def trues(gate: Gate) -> int:
        direct = outcomes.true & gate.plain | outcomes.false & gate.negated
        return direct.bit_count() + sum(status.range(node)[0] == TRUE for node in gate.nodes)

    return status.askable, *(
        (gate, trues(gate))
        for gate in formula.nodes
        if isinstance(gate, Gate)
        and formula.mentions(gate) & status.askable
        and status.range(gate) == (FALSE, TRUE)
    )
