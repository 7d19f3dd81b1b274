"""The checks of a learned rule: columns are resources, and each check tests one value."""

import json
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from askless.errors import InputError, suggest

Value = float | str | None
"""A number, a category, or None for a missing value."""

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">": operator.gt,
    "=": operator.eq,
}


@dataclass(frozen=True)
class Threshold:
    """Compares a column with a value. A missing value passes no test but `missing`.

    >>> print(Threshold("tsh", "<=", 0.006), Threshold("tsh", "missing"), sep=", ")
    tsh <= 0.006, tsh is missing
    """

    column: str
    test: str
    value: Value = None

    def __call__(self, item: object, value: Value) -> bool:
        if self.test == "missing":
            return value is None
        return value is not None and _COMPARISONS[self.test](value, self.value)

    def __str__(self) -> str:
        if self.test == "missing":
            return f"{self.column} is missing"
        is_text = isinstance(self.value, str)
        value = self.value if is_text else json.dumps(self.value).removesuffix(".0")
        return f"{self.column} {self.test} {value}"


@dataclass(frozen=True)
class Column:
    """Reads one value from an item, and no other, since reading may be what orders a test."""

    name: str
    convert: Callable[[object], Value]

    def __call__(self, item: Mapping[str, object], *fees: object) -> Value:
        try:
            cell = item[self.name]
        except KeyError:
            cell = item[self._other_spelling(item)]
        try:
            return self.convert(cell)
        except InputError as error:
            raise InputError(f'In column "{self.name}", {error}') from None

    def is_bought(self, item: Mapping[str, object]) -> bool:
        """An absent or a blank value is not, whereas None or "NA" was bought and is missing."""
        folded = self.name.casefold()
        names = item.keys()  # A pandas row iterates over its values.
        keys = [key for key in names if isinstance(key, str) and key.casefold() == folded]
        cell = item[self.name if self.name in keys else keys[0]] if keys else ""
        return not isinstance(cell, str) or bool(cell.strip())

    def _other_spelling(self, item: Mapping[str, object]) -> str:
        """Headers match a price list in any letter case, so they must match its rule too."""
        others = [key for key in item if isinstance(key, str) and key != self.name]
        for key in others:
            if key.casefold() == self.name.casefold():
                return key
        raise InputError(
            f'The item has no "{self.name}". {suggest(self.name, others)} '
            "If it is not bought yet, rule.next(item) or askless next says what to buy. "
            "Give None only for a value that was bought, and is missing."
        )


def shared_fee(item: object, *fees: object) -> None:
    """A resource that is only a price, such as that of a blood draw."""
