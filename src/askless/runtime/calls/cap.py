"""The spending cap. Calls in flight hold their cost, so that together they cannot pass it."""

import math
from collections.abc import Hashable, Iterable, Sequence

_ROUNDING = 1 + 1e-9  # ten calls at 0.1 fit in 1.0


class Cap:
    def __init__(self, max_spend: float) -> None:
        self._max_spend = max_spend
        self._held: dict[Hashable, dict[int, float]] = {}
        self._total = 0.0

    def reserve(self, cases: Sequence[Hashable], unit: int, price: float, spent: float) -> bool:
        """Hold a unit's price for all of the cases that do not hold it yet, or for none."""
        new = [case for case in cases if unit not in self._held.get(case, ())]
        committed = spent + self._total
        if new and committed + price * len(new) > self._max_spend * _ROUNDING:
            return False
        for case in new:
            self._held.setdefault(case, {})[unit] = price
        self._total += price * len(new)
        return True

    def room_for(self, prices: Iterable[float], spent: float) -> float:
        """How many items could each make all of the calls that are still affordable."""
        left = self._max_spend * _ROUNDING - spent
        each = sum(price for price in prices if price <= left)
        return left / each if each else math.inf

    def held_by(self, case: Hashable) -> set[int]:
        return set(self._held.get(case, ()))

    def release(self, case: Hashable, units: Iterable[int]) -> None:
        """Let go of what a case holds for some units."""
        held = self._held.get(case, {})
        self._total -= sum(held.pop(unit, 0.0) for unit in units)
        if not held:
            self._held.pop(case, None)
