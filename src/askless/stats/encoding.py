"""Patterns of outcomes as text, a character for each check, as saved files hold them."""

from collections.abc import Mapping, Sequence

import numpy as np

from askless.logic.outcomes import UNASKED
from askless.stats.evidence import Evidence
from askless.stats.sample import Floats, Table

SYMBOLS = "0?1!-"
"""False, unknown, true, failed and unasked."""


def encode_patterns(table: Table, weights: Floats) -> dict[str, float]:
    """Distinct rows as text, with their weights."""
    symbols = np.frombuffer(SYMBOLS.encode(), np.uint8)
    rows = (row.tobytes().decode() for row in symbols[table])
    return dict(zip(rows, weights.tolist(), strict=True))


def decode_patterns(
    patterns: Mapping[str, float], names: Sequence[str], index: Mapping[str, int], checks: int
) -> Evidence:
    """Evidence for a rule that numbers some of the patterns' `names` as `index` does."""
    table = np.full((len(patterns), checks), UNASKED, np.uint8)
    for name, column in zip(names, zip(*patterns, strict=True), strict=False):
        if name in index:
            table[:, index[name]] = list(map(SYMBOLS.index, column))
    return Evidence.of(table, np.fromiter(patterns.values(), np.float64))
