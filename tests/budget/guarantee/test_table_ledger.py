"""A table's tests, against sums of binomial terms and against every way that coins can fall."""

from itertools import product
from math import comb

import numpy as np
import pytest

from askless.budget.guarantee import table_ledger
from askless.budget.guarantee.risk import TABLE_ATTEMPTS
from askless.budget.guarantee.table_ledger import TableLedger, ladder, most_unseen
from askless.budget.guarantee.table_limits import ANY, WRONGLY_FALSE, WRONGLY_TRUE, RuleLimits
from askless.budget.guarantee.terms import Budget

LIMITS = RuleLimits(Budget(max_error=0.1))


@pytest.mark.parametrize(("catches", "rate"), [(0, 0.5), (3, 0.1), (20, 0.05)])
def test_the_bound_is_the_least_that_holds(catches, rate):
    def chance_of_more_than(unseen):
        tosses = unseen + 1 + catches
        return sum(
            comb(tosses, n) * rate**n * (1 - rate) ** (tosses - n) for n in range(catches + 1)
        )

    bound = most_unseen(catches, rate, 0.05)
    assert chance_of_more_than(bound) <= 0.05 < chance_of_more_than(bound - 1)


@pytest.mark.parametrize("tolerated", [0, 4, 100])
def test_a_ladder_fits_its_allowance_and_shares_its_risk(tolerated):
    tests = ladder(ANY, tolerated, 300, 0.05, [WRONGLY_FALSE, WRONGLY_TRUE])
    assert [most_unseen(test.tolerated, test.rate, test.risk) for test in tests[:3]] == [300] * 3
    assert sum(test.risk for test in tests) * sum(TABLE_ATTEMPTS) == pytest.approx(0.05)


@pytest.mark.parametrize("copies", [[1] * 10, [1, 3, 1, 2, 3]])
def test_with_every_proposal_wrong_it_fails_often_but_within_its_risk(copies, monkeypatch):
    test, copies, failing = table_ledger.Test(ANY, 0.5, 1, 0.2), np.array(copies), 0.0
    for coins in product([0.0, 0.9], repeat=10):
        monkeypatch.setattr(TableLedger, "_toss", lambda *_, coins=coins: np.array(coins))
        ledger = TableLedger(LIMITS, np.zeros(len(copies), int), copies, [test], 0)
        ledger.exact[ledger.sample(test)] = 1
        end, bound = ledger.verdict(test)
        failing += (copies * (ledger.exact != 1))[:end].sum() > bound
    assert 0.05 < failing / 2**10 <= 0.2


def test_an_audit_with_no_answer_is_a_catch():
    test = table_ledger.Test(ANY, 0.5, 0, 0.05)
    ledger = TableLedger(LIMITS, np.zeros(100, int), np.ones(100, int), [test], 0)
    first, second, *_ = ledger.sample(test)
    assert ledger.verdict(test).end == first
    ledger.exact[first] = 0
    assert ledger.verdict(test).end == second
