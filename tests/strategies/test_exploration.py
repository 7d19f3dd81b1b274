import random

import numpy as np
import pytest

import askless
from askless.logic.outcomes import FALSE, TRUE, UNASKED
from askless.stats.mixture import Mixture


def test_a_check_that_was_only_ever_false_may_be_true_where_it_was_not_asked():
    table = np.array([[TRUE, UNASKED], [FALSE, FALSE]], np.uint8)
    model, rng = Mixture(table, np.array([500.0, 500.0])), np.random.default_rng(0)
    doubted = np.concatenate([model.complete(100, rng, thompson=True) for _ in range(50)])
    assert np.mean(doubted[doubted[:, 0] == TRUE, 1] == TRUE) > 0.1
    assert np.mean(model.complete(1000, rng)[:, 1] == TRUE) < 0.01


@pytest.mark.parametrize(
    "strategy",
    [
        "naive-learning",
        "greedy-learning",
        pytest.param(
            "adaptive",
            marks=pytest.mark.xfail(reason="a limit: see docs/explanation/strategies.md"),
        ),
    ],
)
def test_a_check_that_is_useless_last_and_best_first_is_found(strategy):
    """`any` is true just where a cheaper check is, so behind them it is never seen to be true."""
    parts = [askless.check(part.__eq__, name=f"is_{part}", cost=1) for part in "abc"]
    whole = askless.check(lambda item: item != "-", name="any", cost=1.2)
    rule = askless.Rule(askless.any_of([*parts, whole]), strategy=strategy, seed=0)
    list(rule.map(random.Random(0).choices("aaabbbccc-", k=3000)))
    assert rule.report().order[0] == "any"
