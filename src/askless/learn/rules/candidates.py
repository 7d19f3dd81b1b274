"""Every threshold that a rule may use, laid out so that one histogram weighs them all."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askless.runtime.thresholds import Threshold

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Values = NDArray[Any]
"""A column: floats with NaN for missing numbers, or objects with "" for missing categories."""

_MAX_CUTS = 128
_MAX_CATEGORIES = 256


class Candidates:
    """Each column's values fall into bins, and a threshold holds on a run of those bins."""

    def __init__(self, table: Mapping[str, Values]) -> None:
        self.thresholds: list[Threshold] = []
        bins, runs, self._bin_count = [], [], 0
        for column, (name, values) in enumerate(table.items()):
            present = values != "" if values.dtype == object else ~np.isnan(values)
            split = _categories if values.dtype == object else _numbers
            codes, width, tests = split(name, values[present])
            if not present.all():
                tests.append((Threshold(name, "missing"), width, width + 1))
            first = self._bin_count
            bins.append(np.full(len(values), first + width))
            bins[-1][present] = first + codes
            self._bin_count += width + 1
            for threshold, start, stop in tests:
                self.thresholds.append(threshold)
                runs.append((column, first + start, first + stop))
        self._bins = np.array(bins)
        self.column, self._start, self._stop = np.array(runs, np.intp).reshape(-1, 3).T

    def holds(self, candidate: int) -> NDArray[np.bool_]:
        """Its outcome on each row."""
        bins: Indices = self._bins[self.column[candidate]]
        return (bins >= int(self._start[candidate])) & (bins < int(self._stop[candidate]))

    def weigh(self, columns: Indices, rows: Indices, weights: Floats) -> Floats:
        """For each candidate, the weight of the rows where it holds, by its column's weights."""
        bins = self._bins[columns].take(rows, axis=1)
        histogram = np.bincount(bins.ravel(), weights.ravel(), self._bin_count)
        below: Floats = np.concatenate([[0.0], histogram.cumsum()])
        return np.subtract(below.take(self._stop), below.take(self._start), dtype=np.float64)


_Split = tuple[Indices, int, list[tuple[Threshold, int, int]]]
"""Each value's bin, the number of bins, and each threshold with its run of bins."""


def _categories(name: str, values: Values) -> _Split:
    names, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES].tolist()
    return codes, len(names), [(Threshold(name, "=", names[at]), at, at + 1) for at in commonest]


def _numbers(name: str, values: Values) -> _Split:
    cuts = list(_cuts(values))
    width = len(cuts) + 1
    tests = [(Threshold(name, "<=", cut), 0, at) for at, cut in enumerate(cuts, start=1)]
    tests += [(Threshold(name, ">", cut), at, width) for at, cut in enumerate(cuts, start=1)]
    return np.searchsorted(cuts, values), width, tests


def _cuts(values: Values) -> Iterator[float]:
    distinct = np.unique(values)
    if len(distinct) < 2:
        return
    # Quantiles of the rows resolve the bulk, and those of the distinct values resolve the tails.
    shares = np.linspace(0, 1, _MAX_CUTS)
    marks = [np.quantile(each, shares, method="lower") for each in (values, distinct)]
    for at in np.searchsorted(distinct, np.unique(marks))[:-1]:
        yield _shortest_cut(float(distinct[at]), float(distinct[at + 1]))


def _shortest_cut(low: float, high: float) -> float:
    """A number with few digits that separates two neighbouring values.

    >>> _shortest_cut(0.0059, 0.0062), _shortest_cut(0, 1), _shortest_cut(118, 131)
    (0.006, 0.0, 120.0)
    """
    middle = low / 2 + high / 2
    rounded = (float(f"{each:.{digits}g}") for digits in range(1, 18) for each in (low, middle))
    return next(each for each in rounded if low <= each < high)
