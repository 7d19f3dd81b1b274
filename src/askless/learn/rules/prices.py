"""What columns cost to read, with the fees that they share, and what mistakes cost."""

import os
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import narwhals as nw
import numpy as np
from narwhals.typing import IntoDataFrame, IntoSeries

from askless.errors import InputError, suggest
from askless.files.features import as_number, category_of
from askless.files.offline.costs import read_costs
from askless.learn.rules.candidates import Floats
from askless.logic.parsing import split_names
from askless.options import amount

PriceList: TypeAlias = (
    "Mapping[str, float | tuple[float, str | Sequence[str]]]"
    " | IntoDataFrame | IntoSeries | str | os.PathLike[str]"
)
ErrorCost = float | tuple[float, float] | None


class Price(NamedTuple):
    cost: float
    needs: tuple[str, ...] = ()


class Prices:
    """A price list, checked against a table's columns. With no list, each column costs 1."""

    def __init__(self, costs: "PriceList | None", columns: Sequence[str]) -> None:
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


def error_costs(given: float | Sequence[float]) -> tuple[float, float]:
    """The prices of a false alarm and of a miss."""
    pair = [amount(each, "error_cost") for each in np.ravel(np.array(given, object))]
    if len(pair) not in (1, 2) or not min(pair):
        raise InputError(f"error_cost must be one or two prices above 0, not {given!r}.")
    return pair[0], pair[-1]


def mistake_prices(is_positive: Sequence[bool], alarm: float, miss: float) -> Floats:
    """By label and answer. Any mistake but a miss has the price of a false alarm.

    >>> mistake_prices([True, True, False], 1.0, 9.0).tolist()
    [[0.0, 1.0, 9.0], [1.0, 0.0, 9.0], [1.0, 1.0, 0.0]]
    """
    prices = np.where(np.greater.outer(is_positive, is_positive), miss, alarm)
    np.fill_diagonal(prices, 0)
    return prices


def _read(costs: Any) -> dict[str, Price]:
    if isinstance(costs, str | os.PathLike):
        return {name: Price(row.cost, row.needs) for name, row in read_costs(Path(costs)).items()}
    if nw.dependencies.is_into_dataframe(costs):
        entries = _entries(nw.from_native(costs, eager_only=True))
    elif isinstance(costs, Mapping) or nw.dependencies.is_pandas_like_series(costs):
        entries = [(str(name), price) for name, price in costs.items()]
    else:
        raise InputError(
            "costs must map column names to prices, or be a table of check and cost, "
            f"not a {type(costs).__name__}."
        )
    prices = {}
    for name, price in entries:
        if name in prices:
            raise InputError(f'"{name}" has two prices. Keep one.')
        cost, needs = price if isinstance(price, tuple | list) and len(price) == 2 else (price, ())
        needs = [needs] if isinstance(needs, str) else needs
        prices[name] = Price(amount(cost, f'The cost of "{name}"'), tuple(dict.fromkeys(needs)))
    return prices


def _entries(frame: nw.DataFrame[Any]) -> list[tuple[str, Any]]:
    """From a frame like a cost table, whose names may be its index, or from one row of prices."""
    columns = {str(each.name).strip().lower(): each.to_list() for each in frame.iter_columns()}
    if "cost" not in columns and len(frame) == 1:
        return list(zip(map(str, frame.columns), frame.row(0), strict=True))
    names = columns.get("check", nw.maybe_get_index(frame))
    if "cost" not in columns or names is None or not all(isinstance(each, str) for each in names):
        raise InputError(f'costs needs the columns "check" and "cost", but has {frame.columns}.')
    names = [name.strip() for name in names]

    def needs(cell: Any) -> Sequence[str]:
        if isinstance(cell, list | tuple | np.ndarray):
            return list(cell)
        if category_of(cell) is None:
            return []
        return [text] if (text := str(cell).strip()) in names else split_names(text)

    rows = zip(names, columns["cost"], columns.get("needs", [None] * len(names)), strict=True)
    return [(name, (as_number(cost), needs(cell))) for name, cost, cell in rows]
