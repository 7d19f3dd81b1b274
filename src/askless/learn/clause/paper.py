"""ONLINE and ON_APPROX, from §5 of "Learning with Attribute Costs".

Both need independent checks with known probabilities, and answers that are never wrong. Both
eliminate only the check that was seen to be true, since asking the others would cost more.
"""

import math
import warnings
from collections.abc import Sequence
from random import Random

from askless.api.clauses import Attempt, Clause
from askless.learn.clause.method import by_ratio
from askless.planning.costs import Costs

_ROUNDING = 1e-9


class Online:
    """Asks the cheapest clause that is true as often as the target is (Theorem 5.4).

    Half of its mistakes are then false trues, and each of those eliminates a check.
    """

    def __init__(self, probabilities: Sequence[float], rate: float, coins: Random) -> None:
        self._probabilities = probabilities
        self._rate = rate
        self._coins = coins
        self.survivors = {check for check, p in enumerate(probabilities) if p}

    def hypothesis(self, costs: Costs) -> tuple[Clause, float]:
        """The paper's H(k, r): k checks, and the probability of asking the last."""
        order = by_ratio(self.survivors, self._probabilities, costs) if self._rate else ()
        reached = 0.0
        for k, check in enumerate(order, 1):
            gain = (1 - reached) * self._probabilities[check]
            if reached + gain >= self._rate * (1 - _ROUNDING):
                return order[:k], min((self._rate - reached) / gain, 1.0)
            reached += gain
        return order, 1.0

    def clause(self, costs: Costs) -> Clause:
        return self.hypothesis(costs)[0]

    def propose(self, costs: Costs) -> Clause:
        clause, chance = self.hypothesis(costs)
        return clause if self._coins.random() < chance else clause[:-1]

    def learn(self, attempt: Attempt, answer: bool, costs: Costs) -> None:
        if attempt.trigger is not None and not answer:
            self.survivors.discard(attempt.trigger)


class OnApprox:
    """Adds a check after `patience` misses, which measure what is still missing (Theorem 5.12)."""

    def __init__(
        self, probabilities: Sequence[float], tolerance: float, delta: float, patience: int | None
    ) -> None:
        self._probabilities = probabilities
        self._epsilon = tolerance / 16
        # The paper allows 1 + ε in place of the 3, which is too small for its Lemma 5.7.
        alpha = 3 / self._epsilon**2 * math.log(4 * len(probabilities) / delta)
        self.patience = patience or math.ceil(alpha)
        self.survivors = {check for check, p in enumerate(probabilities) if p}
        self.phase = 1
        self._members: set[int] = set()
        self._items = self._misses = 0

    def clause(self, costs: Costs) -> Clause:
        return by_ratio(self._members, self._probabilities, costs)

    propose = clause

    def learn(self, attempt: Attempt, answer: bool, costs: Costs) -> None:
        if attempt.trigger is not None and not answer:
            self.survivors.discard(attempt.trigger)
            if attempt.trigger in self._members:
                self._members.remove(attempt.trigger)
                self._next_phase()
        elif self._members == set(attempt.clause):  # a late answer may be about another clause
            self._items += 1
            self._misses += answer and attempt.trigger is None
            if self._misses == self.patience:
                self._grow(costs)

    def _grow(self, costs: Costs) -> None:
        """Add the best check that is rare enough to be one of the missing."""
        all_false = math.prod(1 - self._probabilities[check] for check in self._members)
        missing = (1 + self._epsilon) * self._misses / self._items
        outside = self.survivors - self._members
        rare = [check for check in outside if self._probabilities[check] * all_false <= missing]
        self._members.update(by_ratio(rare, self._probabilities, costs)[:1])
        self._next_phase()
        if not rare:
            warnings.warn(
                "No check is rare enough to explain the missed true answers, so the clause stays "
                'as it is. If checks are correlated or answers noisy, use method="robust".',
                RuntimeWarning,
                stacklevel=4,
            )

    def _next_phase(self) -> None:
        self.phase += 1
        self._items = self._misses = 0
