import numpy as np
import pytest

from askless.offline.frontier import frontier
from askless.offline.replay import compare
from askless.offline.traces import record
from tests.budget.streams import cheap_and_dear, items_of, stream


@pytest.fixture(scope="module")
def trace():
    return record(cheap_and_dear(), items_of(stream("shuffled", 0, 3000, rejected=0.02)))[0]


@pytest.fixture(scope="module")
def prospects(trace):
    return frontier(trace, ["cheap", "dear"])


def test_the_forecast_agrees_with_a_replay(trace, prospects):
    five_percent = next(each for each in prospects.budgets if each.max_error == 0.05)
    run = compare(trace, ["adaptive"], 10_000, max_error=0.05, seed=0).strategies[0]
    assert five_percent.savings[0] == pytest.approx(run.saving, rel=0.3)
    assert five_percent.skipping == run.report.budget.skipping == ["dear"]
    assert 0 < run.mistakes <= run.report.budget.mistakes_bound


def test_larger_budgets_pay_sooner_and_save_more(prospects):
    starts = [each.pays_after or np.inf for each in prospects.budgets]
    savings = [each.savings[-1] for each in prospects.budgets]
    assert starts == sorted(starts, reverse=True)
    assert savings == sorted(savings)
    assert all(each.error <= each.max_error for each in prospects.budgets)


def test_it_draws_a_plot(prospects, tmp_path):
    prospects.figure().savefig(tmp_path / "frontier.svg")
    assert "Error budget" in (tmp_path / "frontier.svg").read_text()
