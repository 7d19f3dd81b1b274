"""What would otherwise go wrong in silence draws one warning, or a line in the report."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import askless
from askless import FailureWarning, Rule, SpendingCapWarning


def test_a_cap_that_leaves_items_undecided_warns_once_and_heads_the_report():
    rule = Rule(askless.check(bool, cost=0.01), max_spend=0.1, on_cap="unknown")
    with pytest.warns(SpendingCapWarning, match="undecided") as caught:
        assert len(list(rule.filter(range(1, 81)))) == 10
    assert [each.filename for each in caught] == [__file__]
    report = rule.report()
    assert str(report).startswith("The spending cap of 0.10 was reached, and left 70 items")
    assert next(iter(report.headlines())) == "Undecided at the cap"


@pytest.mark.filterwarnings("ignore::askless.SpendingCapWarning")
@pytest.mark.parametrize("change", [{"version": 2}, {"name": "renamed"}], ids=str)
def test_changing_a_check_does_not_erase_past_spending(change, tmp_path):
    rule = Rule(askless.check(bool, cost=1), max_spend=10, on_cap="unknown")
    list(rule.map([1] * 7))
    for answered in (3, 0):
        rule.save(tmp_path / "state.json")
        rule = Rule(askless.check(bool, cost=1, **change), max_spend=10, on_cap="unknown").load(
            tmp_path / "state.json"
        )
        assert len(list(rule.filter([1] * 10))) == answered
    assert (rule.report().spent, rule.report().spent_on_earlier_versions) == (10, 7)


def test_when_every_call_fails_it_warns_at_once_and_sets_their_cost_apart():
    def judge(item):
        raise PermissionError("401")

    rule = Rule(askless.check(judge, cost=0.25), on_error="unknown")
    with pytest.warns(FailureWarning, match='5 calls of "judge".*401'):
        list(rule.map(range(5)))
    assert rule.report().assumed_for_failures == rule.report().spent == 1.25
    assert "1.25 for failed calls" in str(rule.report())


@pytest.mark.parametrize("column", [np.array, pd.Series, pl.Series, pa.array])
def test_nan_in_an_array_or_a_column_is_unknown(column):
    rule = Rule(askless.check(lambda rows: column([1.0, math.nan, 0.0]), batch=3))
    assert list(rule.map("abc")) == [True, None, False]
    assert rule.mask(pd.DataFrame({"a": [1, 2, 3]})).tolist() == [True, False, False]
