import math

import numpy as np
import pytest

from askless.budget.guarantee.bound import LAMBDAS, Bound, penalties


@pytest.mark.parametrize("rate", [0.005, 0.05, 0.3, 0.8])
def test_each_toss_is_a_fair_bet(rate):
    living = (1 - rate) * np.exp(LAMBDAS) < 1
    growth = (1 - rate) * np.exp(LAMBDAS) + rate * np.exp(-penalties(rate))
    assert growth[living] == pytest.approx(1)
    assert (penalties(rate)[~living] > 1e50).all()


@pytest.mark.parametrize(("rate", "catches"), [(0.5, 0), (0.1, 7), (0.01, 40), (0.3, 2000)])
def test_the_bound_is_the_last_count_that_keeps_the_mean_under_the_threshold(rate, catches):
    bound = Bound(risk=0.05)
    bound.toss(rate)
    bound.catch(rate, catches)
    pairs = [
        (lam, -math.log((1 - (1 - rate) * math.exp(lam)) / rate))
        for lam in LAMBDAS
        if (1 - rate) * math.exp(lam) < 1
    ]

    def mean(mistakes):
        return sum(math.exp(lam * mistakes - eta * catches) for lam, eta in pairs) / len(LAMBDAS)

    assert mean(bound.mistakes()) <= 20 < mean(bound.mistakes() + 1)


def test_it_holds_at_all_times_when_every_shortcut_is_wrong_and_the_rate_varies():
    random, broken, runs = np.random.default_rng(0), 0, 300
    for _ in range(runs):
        bound, mistakes = Bound(risk=0.2), 0
        for rate in np.repeat([0.5, 0.2, 0.05, 0.2], 8):
            bound.toss(rate)
            mistakes += random.geometric(rate) - 1
            if mistakes > bound.mistakes():
                broken += 1
                break
            bound.catch(rate)
    assert 0 < broken <= 0.2 * runs
