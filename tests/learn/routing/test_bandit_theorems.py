"""The talk's claims about multiclass prediction, and our regressions against linear algebra."""

import math

import numpy as np
import pytest

from askless.learn import Router
from askless.learn.routing.kernel import _lift, new_kernel
from askless.learn.routing.perceptrons import Banditron, Perceptron
from askless.learn.routing.policy import UNKNOWN, FeatureRow, Feedback
from askless.learn.routing.ridge import new_ridge
from askless.learn.routing.synthetic import separable, synsep
from askless.learn.routing.ucb import new_reward_stats


def mistakes(rows, labels, **options):
    router = Router(range(labels.max() + 1), standardize=False, seed=0, **options)
    return router.replay(rows, labels) != labels


def row(values):
    return FeatureRow(np.arange(len(values)), values)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("margin", [0.1, 0.3])
def test_the_perceptron_errs_at_most_2_over_the_squared_margin(margin, seed):
    rows, labels = separable(5000, np.random.default_rng(seed).normal(size=(4, 6)), margin, seed)
    assert 0 < mistakes(rows, labels, method="perceptron").sum() <= 2 / margin**2


@pytest.mark.parametrize("label", range(4))
def test_the_banditrons_mean_update_is_the_perceptrons(label):
    rng, gamma = np.random.default_rng(0), 0.2
    weights, x = rng.normal(size=(4, 3)), rng.normal(size=3)
    chances = gamma / 4 + (1 - gamma) * (np.arange(4) == (weights @ x).argmax())
    mean = np.zeros_like(weights)
    for action, chance in enumerate(chances):
        banditron = Banditron(weights.copy())
        banditron.update(row(x), Feedback(action, chance, action == label, UNKNOWN, UNKNOWN))
        mean += chance * banditron.weights
    perceptron = Perceptron(weights.copy())
    perceptron.update(row(x), Feedback(0, 1.0, 0.0, label, UNKNOWN))
    assert mean == pytest.approx(perceptron.weights)


def test_the_banditron_ends_near_its_exploration_on_synsep():
    wrong = mistakes(*synsep(40_000), method="banditron", exploration=0.05)
    assert wrong[-10_000:].mean() == pytest.approx(0.05 * 8 / 9, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_halving_errs_at_most_k_ln_h_when_a_hypothesis_is_perfect(seed):
    on_the_grid = np.random.default_rng(seed).permutation(np.eye(3) - np.roll(np.eye(3), 1, 0))
    rows, labels = separable(2000, on_the_grid, 0.01, seed)
    assert 0 < mistakes(rows, labels, method="halving", levels=3).sum() <= 3 * math.log(3**9)


def test_halving_recovers_after_its_version_space_empties():
    rows, labels = separable(3000, np.eye(3), 0.05)
    labels[:100] = (labels[:100] + 1) % 3  # No hypothesis is right both before and after.
    assert mistakes(rows, labels, method="halving", levels=3)[-1000:].mean() < 0.01


def test_halving_learns_through_a_projection():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=500)
    rows = rng.normal(size=(2, 50))[labels] + rng.normal(0, 0.1, (500, 50))
    assert mistakes(rows, labels, method="halving", dimensions=3, levels=3).mean() < 0.05


def test_linear_ucb_keeps_the_ridge_regression():
    rng = np.random.default_rng(0)
    rows, rewards = rng.normal(size=(30, 4)), rng.random(30)
    ridge = new_ridge(new_reward_stats(np.zeros(2), forget=False), 4)
    for x, reward in zip(rows, rewards, strict=True):
        ridge.update(row(x), Feedback(1, 1.0, reward, UNKNOWN, UNKNOWN))
    inverse = np.linalg.inv(rows.T @ rows + np.eye(4))
    assert ridge.weights[1] == pytest.approx(inverse @ rows.T @ rewards)
    assert ridge.covariances[1] == pytest.approx(inverse[np.tril_indices(4)])
    assert not ridge.weights[0].any()


def test_the_nystrom_features_give_the_kernel_at_the_landmarks():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    kernel = new_kernel(new_reward_stats(np.zeros(2), forget=False), 3)
    for x in rows:
        kernel.update(row(x), Feedback(0, 1.0, 1.0, UNKNOWN, UNKNOWN))
    landmarks = kernel.landmarks[: kernel.taken[0]]
    ours, theirs = (np.array([_lift(kernel, x)[3:-1] for x in each]) for each in (rows, landmarks))
    distances = np.square(rows[:, None] - landmarks).sum(axis=2)
    assert 5 < len(landmarks) < 40
    assert ours @ theirs.T == pytest.approx(np.exp(-1.5 * distances / 3), abs=1e-6)
