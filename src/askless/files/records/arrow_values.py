"""A batch of Arrow's rows as records."""

import json
from typing import Any

from askless.arrow.values import python_values
from askless.files.records.shapes import holds_json


def to_rows(batch: Any, *, exact: bool) -> list[dict[str, Any]]:
    """A batch's rows. See `python_values` for `exact`."""
    columns = [_column(*each, exact) for each in zip(batch.schema, batch.columns, strict=True)]
    names = batch.schema.names
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _column(field: Any, array: Any, exact: bool) -> list[Any]:
    if holds_json(field):
        return [text and json.loads(text) for text in array.to_pylist()]
    return python_values(array, exact=exact)
