"""Read text and mappings as sparse rows, with the features that stand-ins use."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from askless.errors import InputError
from askless.learn.routing.policy import Floats, Ints
from askless.stand_ins.encoding import Encoder
from askless.stand_ins.features import extract


def is_item(x: object) -> bool:
    """Whether these features are text or a mapping, and not a row of numbers."""
    return isinstance(x, str | Mapping)


def holds_items(table: Any) -> bool:
    """Whether this is a list, an array or a column of texts or mappings."""
    listed = isinstance(table, list | tuple) or len(getattr(table, "shape", ())) == 1
    return listed and any(map(is_item, table))


def encode(items: Iterable[Any], encoder: Encoder) -> tuple[Ints, Ints, Floats]:
    """Where each row starts, its columns and its values."""
    try:
        features = [
            extract(item if isinstance(item, Mapping) else {"text": item}) for item in items
        ]
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
    rows = [encoder.encode(each) for each in features]
    starts = np.cumsum([0, *(len(row.slots) for row in rows)], dtype=np.int64)
    values = np.concatenate([row.values for row in rows], dtype=np.float64)
    values[starts[:-1]] = 1.0  # The intercept comes first, and must be free to take any level.
    return starts, np.concatenate([row.slots for row in rows], dtype=np.int64), values
