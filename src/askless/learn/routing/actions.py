"""Actions as the user names them, and by number as the compiled rounds do."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError, suggest
from askless.learn.routing.policy import Floats, Ints
from askless.options import amount


class Actions:
    def __init__(self, actions: Iterable[Hashable]) -> None:
        if isinstance(actions, str | set | frozenset) or not isinstance(actions, Iterable):
            raise TypeError(f'actions must be a list, such as ["small", "large"], not {actions!r}.')
        self.listed = tuple(actions.tolist() if isinstance(actions, np.ndarray) else actions)
        if len(self.listed) < 2:
            raise InputError("A router needs at least two actions to choose from.")
        self._numbers = {action: number for number, action in enumerate(self.listed)}
        if len(self._numbers) < len(self.listed):
            doubled = Counter(self.listed).most_common(1)[0][0]
            raise InputError(f"{doubled!r} stands twice among the actions. List each once.")
        self.names = [_name(action) for action in self.listed]
        self.all = np.arange(len(self.listed), dtype=np.int64)

    def saved_names(self) -> list[str]:
        """The actions' names in a saved file, which must be distinct."""
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise InputError(f'{count} actions go by "{name}" in a file. Use strings as actions.')
        return self.names

    def number(self, action: Any) -> int:
        try:
            return self._numbers[action]
        except (KeyError, TypeError):
            hint = suggest(str(action), self.names)
            raise InputError(f"{action!r} is not one of the actions. {hint}") from None

    def numbers(self, labels: Iterable[Any]) -> Ints:
        if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "biuU":
            distinct = np.unique(labels)
            return self.numbers(distinct.tolist())[distinct.searchsorted(labels)]
        return np.fromiter(map(self.number, labels), np.int64)

    def without(self, excluded: Iterable[Any]) -> Ints:
        """The numbers of all the other actions."""
        if isinstance(excluded, str) or not isinstance(excluded, Iterable):
            raise TypeError(f"exclude must be a list of actions, such as [{excluded!r}].")
        others = np.delete(self.all, self.numbers(excluded))
        if not others.size:
            raise InputError("Every action is excluded. Leave at least one to pick.")
        return others

    def pick(self, numbers: Ints) -> NDArray[Any]:
        """The actions with these numbers, in an array of their own type if they share one."""
        plain = {type(action) for action in self.listed} in ({int}, {str}, {bool}, {float})
        return (np.array(self.listed) if plain else np.fromiter(self.listed, object))[numbers]

    def columns(self, table: Any) -> Floats:
        """Numbers with a column for each action: by name, if a dataframe has those names."""
        if set(getattr(table, "columns", ())) == set(self.listed):
            table = table[list(self.listed)]
        return np.array(table, np.float64, order="C")

    def costs(self, given: Mapping[Any, float] | Iterable[float] | None) -> Floats:
        if given is None:
            return np.zeros(len(self.listed))
        if hasattr(given, "items"):  # A pandas Series too.
            priced = {self.number(action): cost for action, cost in given.items()}
        else:
            priced = dict(enumerate(given))
        if len(priced) != len(self.listed):
            raise InputError(
                f"There are {len(self.listed)} actions, but {len(priced)} costs. "
                "Give one for each action, with 0 for a free one."
            )
        return np.array(
            [
                amount(priced[number], f"The cost of {name}")
                for number, name in enumerate(self.names)
            ]
        )


def _name(action: object) -> str:
    """A name without a memory address, so that it is the same in every run."""
    text = getattr(action, "__name__", None) or str(action)
    return type(action).__name__ if " at 0x" in text else text
