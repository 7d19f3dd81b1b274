"""Lends what is left of a spending cap to workers, so that together they cannot pass it."""

import math
import threading
from dataclasses import dataclass


@dataclass(eq=False)
class Loan:
    """What a worker may spend on one chunk."""

    lender: "Lender"
    amount: float

    def top_up(self, needed: float) -> float:
        """Add what is `needed`, and more if there is plenty. Returns how much was added."""
        self.amount += (more := self.lender.wait_for(needed))
        return more


class Lender:
    def __init__(self, amount: float, workers: int) -> None:
        self._unlent, self._workers = amount, workers
        self._spenders = 0
        """The workers that hold a loan, and are not waiting for more."""
        self._changed = threading.Condition()

    def offer(self, idle: int) -> float:
        """What one of some idle workers would get, with a part kept for a retry."""
        return max(self._unlent, 0) / (idle + 1)

    def lend(self, idle: int) -> Loan:
        with self._changed:
            self._spenders += 1
            return Loan(self, self._take(self.offer(idle)))

    def end(self, loan: Loan, spent: float) -> None:
        with self._changed:
            self._spenders -= 1
            self._unlent += loan.amount - spent if loan.amount < math.inf else 0.0
            self._changed.notify_all()

    def wait_for(self, needed: float) -> float:
        """It gives less only once no other loan could come back."""
        with self._changed:
            self._spenders -= 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._unlent >= needed or self._spenders <= 0)
            self._spenders += 1
            return self._take(min(max(needed, self.offer(self._workers)), max(self._unlent, 0)))

    def _take(self, amount: float) -> float:
        self._unlent -= amount if amount < math.inf else 0.0
        return amount
