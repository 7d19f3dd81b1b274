"""What is left of a plan for one item, priced with that item's own chances."""

from collections import deque
from collections.abc import Callable
from typing import Any

from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, MAYBE, TRUE, Outcomes
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Plan, next_check

_MAX_BRANCHES = 256
_CHEAP = 0.1  # a check is cheap below this share of the most expensive one that is left


class Branches:
    """The tree below some outcomes, breadth first. Beyond its size limit the answer is unknown."""

    def __init__(self, formula: Formula, plan: Plan, costs: Costs, outcomes: Outcomes) -> None:
        status = Status(formula, outcomes)
        self.status = status
        self.may_stop = may_stop(status)
        self._asks: list[tuple[int, float, list[int]]] = []
        """A check, its cost, and where false and true lead: to a later place, or to an answer."""
        paid = costs.needed_by(outcomes.asked)
        queue: deque[tuple[list[int], Outcomes, int]] = deque([([], outcomes, paid)])
        while queue:
            places, outcomes, paid = queue.popleft()
            status = Status(formula, outcomes, status)
            check = next_check(plan, status)
            if check is None or len(self._asks) == _MAX_BRANCHES:
                places.append(~(MAYBE if status.value is None else status.value))
                continue
            places.append(len(self._asks))
            then: list[int] = []
            self._asks.append((check, costs.alone(check, paid), then))
            paid |= costs.needs[check]
            queue += [(then, outcomes.after(check, outcome), paid) for outcome in (FALSE, TRUE)]

        self.checks = list(dict.fromkeys(check for check, _, _ in self._asks))
        highest = max((cost for _, cost, _ in self._asks), default=0.0)
        self.next_is_expensive = highest > 0 and self._asks[0][1] >= _CHEAP * highest

    def follow(self, chance: Callable[[int], Any]) -> tuple[Any, Any, Any]:
        """The chances of false and of true, and the expected cost, given each check's chance.

        The chances may be arrays, for many items at once.
        """
        chances = {check: chance(check) for check in self.checks}
        reached: list[Any] = [1.0] + [0.0] * (len(self._asks) + 2)  # The answers are at the end.
        cost = 0.0
        for share, (check, price, (if_false, if_true)) in zip(reached, self._asks, strict=False):
            cost = cost + share * price
            reached[if_true] = reached[if_true] + share * chances[check]
            reached[if_false] = reached[if_false] + share * (1 - chances[check])
        return reached[~FALSE], reached[~TRUE], cost


def may_stop(status: Status) -> bool:
    """Not after a failure or an unknown that matters, nor before an `exact` or `always` check."""
    outcomes = status.outcomes
    exact = sum(check.exact << at for at, check in enumerate(status.formula.checks))
    in_the_way = outcomes.unknown | outcomes.failed | exact & ~outcomes.asked
    return status.value is None and not (in_the_way & status.matters or status.wanted)
