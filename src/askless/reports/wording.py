"""How reports write amounts of money, counts and savings."""

import math
from typing import NamedTuple

_LEAST_MONEY = 1e-6
_NO_SAVING = 0.02  # A ratio this close to one is not worth a reader's attention.


def money(amount: float, currency: str = "") -> str:
    """An amount as on a bill. Prices that the user gave have no sign, since they may be in any.

    >>> money(12096.6), money(54), money(10.8), money(0.38994, "$"), money(0.00004), money(5e-9)
    ('12,097', '54', '10.80', '$0.39', '0.00004', 'under 0.000001')
    """
    if 0 < amount < _LEAST_MONEY:
        return f"under {money(_LEAST_MONEY, currency)}"
    if not 0 < amount < 1000:
        return f"{currency}{amount:,.0f}"
    places = max(2, 1 - math.floor(math.log10(amount)))
    whole, fraction = f"{amount:,.{places}f}".rstrip("0").split(".")
    return currency + (f"{whole}.{fraction:0<2}" if fraction else whole)


class Lot(NamedTuple):
    """A number of items to quote costs for, since one item's may be too small to read.

    >>> lot = Lot.suiting(0.00031)
    >>> f"{lot.cost(0.00031)} {lot}"
    '0.31 per 1,000 items'
    """

    items: int

    @classmethod
    def suiting(cls, cost: float) -> "Lot":
        """The smallest lot in which items of this cost come to a hundredth or more."""
        return cls(next((n for n in (1, 1000) if not 0 < n * cost < 0.01), 1_000_000))

    def cost(self, each: float) -> str:
        return money(each * self.items)

    def __str__(self) -> str:
        return {1: "per item", 1000: "per 1,000 items"}.get(self.items, "per million items")


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "item"), counted(2500, "item")
    ('1 item', '2,500 items')
    """
    return f"{count:,} {noun}{'s' * (count != 1)}"


def is_even(saving: float) -> bool:
    """Whether the two costs in a ratio are much the same."""
    return abs(saving - 1) < _NO_SAVING


def label_text(label: object) -> str:
    """
    >>> label_text(frozenset("ba")), label_text(frozenset()), label_text(None)
    ('a, b', 'no tags', 'unknown')
    """
    if isinstance(label, frozenset):
        return ", ".join(sorted(map(str, label))) or "no tags"
    return "unknown" if label is None else str(label_cell(label))


def label_cell(label: object) -> object:
    """A whole score has no point, and tags are in an order that is the same in every run."""
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return sorted(label, key=str) if isinstance(label, frozenset) else label
