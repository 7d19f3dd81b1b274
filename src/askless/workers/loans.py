"""Lends what is left of a spending cap to workers, so that together they cannot pass it."""

import math
import threading

from askless.api.inner import Inner


class Lender:
    """The rule holds all that is lent against its cap, so its other users cannot spend that."""

    def __init__(self, rule: Inner) -> None:
        self._rule, self._lock = rule, threading.Lock()
        self._held = self._spent = 0.0

    def offer(self, idle: int) -> float:
        """A fair part for one of some idle workers, with a part kept for a retry."""
        return self._rule.available / (idle + 1)

    def take(self, amount: float) -> float:
        """As much of an amount as there is. A negative one comes back."""
        if self._rule.rule.max_spend is None:
            return math.inf
        with self._lock:
            self._held += (given := self._rule.hold(amount))
        return given

    def settle(self, amount: float, spent: float) -> None:
        """Take back a loan, but for what was spent of it."""
        self.take(spent - amount)
        self._spent += spent

    def write_off(self) -> None:
        """Once the rule has counted what was spent. A lost worker's loan stays set aside."""
        spent, self._spent = self._spent, 0.0
        self.take(-spent)

    def close(self) -> None:
        self.take(-self._held)


class Loan:
    """What a worker may spend on one chunk. If it dies it may have spent it all."""

    def __init__(self, lender: Lender, amount: float) -> None:
        self._lender, self.amount = lender, lender.take(amount)

    def top_up(self, needed: float) -> float:
        self.amount += (more := self._lender.take(needed))
        return more

    def repay(self, spent: float) -> None:
        self._lender.settle(self.amount, spent)
