"""Patterns of outcomes are kept in bounded memory, without losing their weight."""

import numpy as np
import pytest

from askless.logic.outcomes import TRUE, UNASKED
from askless.stats.evidence import Evidence, patterns, tabulate


def test_patterns_and_tables_are_inverses():
    table = np.random.default_rng(0).integers(0, UNASKED + 1, (20, 70), np.uint8)
    rows = patterns(table)
    assert [[row.of(check) for check in range(70)] for row in rows] == table.tolist()
    assert tabulate(rows, 70).tolist() == table.tolist()


def test_many_patterns_are_thinned_keeping_the_total_and_the_rates():
    rates = np.linspace(0.2, 0.8, 30)
    table = (TRUE * (np.random.default_rng(0).random((5000, 30)) < rates)).astype(np.uint8)
    evidence = Evidence.of(table, np.ones(5000))
    kept, weights = evidence.table(30)
    assert len(kept) < 2000
    assert evidence.total == pytest.approx(5000)
    assert np.average(kept == TRUE, axis=0, weights=weights) == pytest.approx(rates, abs=0.08)
