"""Turn a table's columns into the numbers that every learner takes."""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import OneHotEncoder

from askless.files.features import as_number, category_of, holds_numbers

MAX_CATEGORIES = 32


def encode(column: list[object], categorical: bool) -> NDArray[np.float64]:
    """Numbers, with the median for missing ones, or a column of bits for each common category."""
    if not categorical and holds_numbers(column):
        numbers = np.array([as_number(cell) for cell in column], np.float64)
        known = numbers[~np.isnan(numbers)]
        return np.nan_to_num(numbers, nan=np.median(known) if known.size else 0)[:, None]
    encoder = OneHotEncoder(max_categories=MAX_CATEGORIES, sparse_output=False)
    return np.asarray(encoder.fit_transform([[category_of(cell) or ""] for cell in column]))
