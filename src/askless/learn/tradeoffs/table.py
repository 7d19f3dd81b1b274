"""Read a file of labelled rows as the `X` and `y` that `tradeoff` takes."""

from pathlib import Path
from typing import Any

import numpy as np

from askless.errors import InputError, require, suggest
from askless.files.offline.labelled import read_labelled

_MIN_ROWS_PER_LABEL = 4


def read_examples(table: Path, label: str, categorical: list[str]) -> dict[str, Any]:
    columns, labels = read_labelled(table, label, categorical=categorical)
    for name in categorical:
        if name not in columns:
            raise InputError(f'{table} has no column "{name}". {suggest(name, columns)}')
    if (values := len(set(labels))) > max(2, len(labels) / _MIN_ROWS_PER_LABEL):
        raise InputError(
            f'"{label}" has {values:,} values in {len(labels):,} rows, which are too many. '
            "Choose another column, or group its values."
        )
    encode = require("askless.learn.tradeoffs.encoding", "learn").encode
    parts = [encode(cells, name in categorical) for name, cells in columns.items()]
    return {"X": np.hstack(parts), "y": labels}
