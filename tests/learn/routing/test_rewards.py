"""Wild rewards do not break the router, and large honest ones still count."""

import numpy as np
import pytest

from askless.learn import Router


def stream(chances=(0.9, 0.6), rounds=5000):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rounds, 2)), 1.0 * (rng.random((rounds, 2)) < chances)


@pytest.mark.parametrize("method", ["auto", "linear"])
@pytest.mark.parametrize("wild", [1e9, -1e99])
@pytest.mark.parametrize("at", [[0], [1], [0, 1], [2000], [300, 1500, 1501, 3000], range(4)])
def test_a_few_wild_rewards_do_no_lasting_harm(at, wild, method):
    rows, rewards = stream()
    rewards[at] = wild
    assert Router([0, 1], method=method, seed=0).replay(rows, rewards=rewards)[-1000:].mean() < 0.1


@pytest.mark.parametrize("wild", [1e9, -1e99])
@pytest.mark.parametrize("at", [0, 1, 500])
def test_nor_do_they_with_text(at, wild):
    rewards = stream(rounds=1500)[1]
    rewards[at] = wild
    texts = [f"Question {number % 97}" for number in range(1500)]
    assert Router([0, 1], seed=0).replay(texts, rewards=rewards)[-500:].mean() < 0.1


def test_the_report_counts_a_wild_reward_in_full_and_says_that_it_was_clipped():
    (rows, rewards), router = stream(rounds=500), Router([0, 1], seed=0)
    rewards[400] = 1e9
    action = router.replay(rows, rewards=rewards)[400]
    report = router.report()
    assert report.actions[action].reward >= 1e9
    assert report.actions[action].clipped == 1
    assert "clipped" in repr(report)


def test_rare_rewards_are_not_taken_for_wild_ones():
    rows, rewards = stream((0.002, 0.05), 20_000)
    router = Router([0, 1], method="linear", seed=0)
    assert router.replay(rows, rewards=rewards)[-5000:].mean() > 0.8
    assert router.report().actions[1].clipped == 0


def test_a_dear_action_with_far_larger_rewards_is_taken_up():
    (rows, rewards), router = stream(), Router([0, 1], costs=[0, 20], seed=0)
    router.replay(rows, rewards=rewards, exclude=[1])
    assert router.replay(rows, rewards=rewards * [1, 100])[-1000:].mean() > 0.9
