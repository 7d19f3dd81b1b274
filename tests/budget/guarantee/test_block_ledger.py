"""Blocks' ledgers together say what one ledger would say of their merged list."""

from functools import reduce

import numpy as np
import pytest

from askless.budget.guarantee.block_ledger import Account, pooled
from askless.budget.guarantee.table_ledger import TableLedger, ladder
from askless.budget.guarantee.table_limits import ANY, NO_ANSWER, RuleLimits
from askless.budget.guarantee.terms import Budget

SIZE = 900


@pytest.mark.parametrize("seed", range(20))
def test_the_bounds_are_those_of_the_merged_list(seed, monkeypatch):
    draw, limits = np.random.default_rng(seed), RuleLimits(Budget(0.05))
    proposed, coins = draw.integers(2, size=SIZE), draw.random(SIZE)
    exact = proposed ^ (draw.random(SIZE) < np.linspace(0, seed / 60, SIZE))
    exact[draw.random(SIZE) < np.where(coins < 0.5, 0.02, 0.7)] = NO_ANSWER
    tests = ladder(ANY, 4, 45, 0.05, limits.kinds[1:])
    is_shortcut = (exact == NO_ANSWER) & (np.arange(SIZE) < draw.integers(SIZE))

    def ledger(places):
        monkeypatch.setattr(TableLedger, "_toss", lambda *_: coins[places])
        made = TableLedger(limits, proposed[places], np.ones(len(places), int), tests, 0)
        made.exact[:] = exact[places]
        return made, places

    owners = draw.integers(4, size=SIZE)
    blocks = [ledger(np.flatnonzero(owners == number)) for number in range(5)]
    verdicts = {
        test: pooled(test, [places[each.catches(test)] for each, places in blocks])[1]
        for test in tests
    }
    accounts = (
        Account.of(each, places, np.flatnonzero(is_shortcut[places]), limits.kinds, verdicts)
        for each, places in blocks
    )
    merged = ledger(np.arange(SIZE))[0].bounds(np.flatnonzero(is_shortcut))
    assert reduce(Account.plus, accounts).bounds(verdicts) == merged
