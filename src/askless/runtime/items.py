"""The items of a whole table, which must all be at hand."""

import pickle
import tempfile
from abc import ABC, abstractmethod
from array import array
from collections.abc import AsyncIterable, Collection, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.errors import InputError
from askless.runtime.evaluation import Tagged
from askless.store.journal import Place

MAX_ITEMS = 20_000_000
CHUNK = 1024


class Items(ABC):
    """Gives any of the items on request, so that they may stay on disk or in a dataframe."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, places: Integers) -> list[Any]: ...

    def index(self, places: Integers) -> list[Any]:
        """What else a batch function can see of some items, if anything."""
        return []

    def summary(self, item: Any) -> str | None:
        """How to show an item, if not by its features."""
        return None

    def are_remote(self, places: Integers) -> Flags | None:
        """Which of some items are known beforehand to be very seldom true, if any are."""
        return None

    def chunks(self) -> Iterator[Integers]:
        return (np.arange(at, min(at + CHUNK, len(self))) for at in range(0, len(self), CHUNK))

    def __iter__(self) -> Iterator[Any]:
        return (item for places in self.chunks() for item in self.take(places))


class _Listed(Items):
    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def take(self, places: Integers) -> list[Any]:
        return [*map(self._items.__getitem__, places.tolist())]


class _Spool(Items):
    def __init__(self, file: IO[bytes], items: Iterable[Tagged]) -> None:
        self._file, self._ends = file, array("q", [0])
        for item, place, known in items:
            data = pickle.dumps((item, tuple(place), known))  # Classes would double the time.
            self._ends.append(self._ends[-1] + file.write(data))
            check_size(len(self))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def take(self, places: Integers) -> list[Tagged]:
        ends, file, items = self._ends, self._file, []
        for at in places.tolist():
            file.seek(ends[at])
            item, place, known = pickle.loads(file.read(ends[at + 1] - ends[at]))
            items.append(Tagged(item, Place(*place), known))
        return items


@contextmanager
def on_disk(items: Iterable[Tagged]) -> Iterator[Items]:
    """In a temporary file that has no name, and that only this process writes."""
    with tempfile.TemporaryFile() as file:
        yield _Spool(file, items)


def at_hand(items: Iterable[Any]) -> Items:
    """The items with random access, unless there are too many."""
    if isinstance(items, str):
        raise TypeError("A table is many items, not one text. Put it in a list.")
    if isinstance(items, Sized):
        check_size(len(items))
    if isinstance(items, Items):
        return items
    listed = items if isinstance(items, Sequence) else list(islice(items, MAX_ITEMS + 1))
    check_size(len(listed))
    return _Listed(listed)


async def gathered(items: AsyncIterable[Any]) -> Items:
    listed = []
    async for item in items:
        listed.append(item)
        check_size(len(listed))
    return _Listed(listed)


def check_size(items: int) -> None:
    if items > MAX_ITEMS:
        raise InputError(
            f"A whole table may have at most {MAX_ITEMS:,} items. Split it, or run it as a stream."
        )


def right_names(left: Collection[str], right: Collection[str]) -> dict[str, str]:
    """What a join calls the columns of its right side.

    >>> right_names(["id", "id_right"], ["id", "price"])
    {'id': 'id_right_right', 'price': 'price'}
    """
    names, taken = {name: name for name in right}, {*left, *right}
    for name in filter(left.__contains__, right):
        while names[name] in taken:
            names[name] = f"{names[name]}_right"
        taken.add(names[name])
    return names
