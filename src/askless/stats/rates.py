"""How often each check has lately been true where it was asked."""

from askless.logic.outcomes import Outcomes, members

_MEMORY = 5000.0


class OutcomeRates:
    def __init__(self, checks: int) -> None:
        self._counts = [[0.5, 0.5] for _ in range(checks)]

    def __call__(self, check: int) -> float:
        false, true = self._counts[check]
        return true / (false + true)

    def add(self, outcomes: Outcomes) -> None:
        for check in members(outcomes.true | outcomes.false):
            counts = self._counts[check]
            counts[outcomes.true >> check & 1] += 1
            if sum(counts) > _MEMORY:
                counts[:] = [count / 2 for count in counts]
