"""Divides the risk δ, which is 1 − confidence. However the parts combine, they sum to at most δ.

Each ledger's bound holds at all times, so it holds wherever that ledger ends. Every limit is
linear in the counts, so if it holds for each ledger, it holds for all of them together.
"""

from typing import NamedTuple

_KEPT_BACK = 0.1  # for what cannot be counted beforehand


def for_start(risk: float, start: int, streams: int = 1) -> float:
    """For a worker's start or a job's, counted from 0.

    Those past the `streams` that were planned follow a crash or bad luck, and there may be any
    number of them.

    >>> [round(for_start(1, start, streams=2), 3) for start in range(4)]
    [0.45, 0.45, 0.05, 0.017]
    """
    restart = start - streams + 1
    if restart > 0:
        return risk * _KEPT_BACK / (restart * (restart + 1))
    return risk * (1 - _KEPT_BACK) / streams


def for_stream(risk: float, streams: int) -> float:
    """For one of some streams that are never started again with their answers kept."""
    return risk / streams


def for_term(risk: float, terms: int) -> float:
    """For one of a ledger's limits.

    A job's first start cannot know that it will be resumed, so it has the whole δ as its risk.
    What is kept back here is what `for_start` gives to its later starts.
    """
    return risk * (1 - _KEPT_BACK) / terms


def for_end(risk: float) -> float:
    """For one end of a count's interval."""
    return risk / 2


def for_report(risk: float) -> float:
    """For a bound on one kind of mistake, which is only reported, and is claimed by itself."""
    return risk * _KEPT_BACK


class TableShares(NamedTuple):
    """How the risk for one of a table's limits is divided among its tests."""

    first: float
    retries: tuple[float, ...]
    fallbacks: tuple[float, ...]
    parts: float


TABLE_TESTS = TableShares(0.72, (0.14, 0.05), (0.02, 0.01), 0.06)
TABLE_ATTEMPTS = (0.94, 0.05, 0.01)
"""A table whose first sample goes badly may learn more, and draw a new one."""
