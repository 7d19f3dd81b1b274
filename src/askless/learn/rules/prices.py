"""What columns cost to read, with the fees that they share."""

import os
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from askless.errors import InputError, suggest
from askless.files.costs import read_costs
from askless.options import amount

PriceList = Mapping[str, float | tuple[float, str | Sequence[str]]] | str | os.PathLike[str]


class Price(NamedTuple):
    cost: float
    needs: tuple[str, ...] = ()


class Prices:
    """A price list, checked against a table's columns. With no list, each column costs 1."""

    def __init__(self, costs: PriceList | None, columns: Sequence[str]) -> None:
        self.of = dict.fromkeys(columns, Price(1.0)) if costs is None else _read(costs)
        self.columns = [name for name in columns if name in self.of]
        """Those that have a price. The others are never read."""
        shared = {need for price in self.of.values() for need in price.needs}
        if unpriced := sorted(shared - self.of.keys()):
            raise InputError(f'"{unpriced[0]}" is needed but has no price. Add it to the costs.')
        if unmatched := [name for name in self.of if name not in shared and name not in columns]:
            raise InputError(
                f'"{unmatched[0]}" has a price, but is not a column to learn from. '
                f"{suggest(unmatched[0], columns)}"
            )
        if not self.columns:
            raise InputError("No column has a price. List those that the rule may read.")
        try:
            TopologicalSorter({name: price.needs for name, price in self.of.items()}).prepare()
        except CycleError as error:
            circle = ", ".join(error.args[1])
            raise InputError(f"The needs go in a circle: {circle}. Remove a link.") from None

    def with_needs(self, columns: Iterable[str]) -> list[str]:
        """Everything that is paid for in reading `columns`, themselves included."""
        found = list(dict.fromkeys(columns))
        for name in found:
            found.extend(need for need in self.of[name].needs if need not in found)
        return found

    @property
    def total(self) -> float:
        """The fees for reading every column."""
        return sum(self.of[name].cost for name in self.with_needs(self.columns))


def _read(costs: PriceList) -> dict[str, Price]:
    if isinstance(costs, str | os.PathLike):
        return {name: Price(row.cost, row.needs) for name, row in read_costs(Path(costs)).items()}
    if not isinstance(costs, Mapping):
        raise InputError(f"costs must map column names to prices, or name a file, not {costs!r}.")
    prices = {}
    for name, price in costs.items():
        cost, needs = price if isinstance(price, tuple | list) and len(price) == 2 else (price, ())
        needs = [needs] if isinstance(needs, str) else needs
        prices[name] = Price(amount(cost, f'The cost of "{name}"'), tuple(dict.fromkeys(needs)))
    return prices
