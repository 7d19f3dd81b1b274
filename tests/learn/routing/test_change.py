"""The router follows actions that get worse or better, and leaves steady ones alone."""

import numpy as np
import pytest

from askless.learn import Router

each_seed = pytest.mark.parametrize("seed", range(3))


def play(router, rng, rounds, chances, unit=1):
    """Two rows of chances are for the items whose first feature is below zero, and above."""
    rows = rng.normal(size=(rounds, 3))
    chances = np.broadcast_to(chances, (2, 2))[(rows[:, 0] > 0) * 1]
    return router.replay(rows, rewards=unit * (rng.random((rounds, 2)) < chances)), rows[:, 0] > 0


def trained(seed, chances, unit=1, **options):
    router, rng = Router([0, 1], seed=seed, **options), np.random.default_rng(seed)
    play(router, rng, 20_000, chances, unit)
    return router, rng


@pytest.mark.parametrize(("seed", "unit"), [(0, 1), (1, 1e-3), (2, 1e3)])
def test_it_leaves_an_action_that_drops_and_returns_when_it_recovers(seed, unit):
    router, rng = trained(seed, [0.9, 0.7], unit)
    assert router.report().actions[0].changes == 0
    assert play(router, rng, 3000, [0.4, 0.7], unit)[0][800:1000].mean() > 0.8
    assert router.report().actions[0].changes >= 1
    assert play(router, rng, 6000, [0.9, 0.7], unit)[0][-500:].mean() < 0.2


def test_without_forgetting_it_stays():
    router, rng = trained(0, [0.9, 0.7], forget=False)
    assert play(router, rng, 1000, [0.4, 0.7])[0][800:].mean() < 0.2


@each_seed
def test_two_actions_that_trade_places_are_learned_again(seed):
    router, rng = trained(seed, [[0.9, 0.4], [0.4, 0.9]])
    picks, above = play(router, rng, 1000, [[0.4, 0.9], [0.9, 0.4]])
    assert (picks != above)[-300:].mean() > 0.8


@each_seed
def test_a_gain_on_items_that_an_action_was_not_given_is_found(seed):
    router, rng = trained(seed, [[0.9, 0.95], [0.2, 0.95]], costs=[0, 0.3], method="linear")
    assert play(router, rng, 20_000, [0.9, 0.95])[0][-500:].mean() < 0.1
