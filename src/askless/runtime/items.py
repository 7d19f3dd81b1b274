"""The items of a whole table, which must all be at hand."""

from collections.abc import Iterable, Sequence, Sized
from itertools import islice
from typing import Any

from askless.errors import InputError

MAX_ITEMS = 5_000_000


def at_hand(items: Iterable[Any]) -> Sequence[Any]:
    """The items with random access, unless there are too many."""
    if not (isinstance(items, Sized) and len(items) > MAX_ITEMS):
        items = items if isinstance(items, Sequence) else list(islice(items, MAX_ITEMS + 1))
        if len(items) <= MAX_ITEMS:
            return items
    raise too_many_items()


def too_many_items() -> InputError:
    return InputError(
        f"A whole table may have at most {MAX_ITEMS:,} items. Split it, or run it as a stream."
    )
