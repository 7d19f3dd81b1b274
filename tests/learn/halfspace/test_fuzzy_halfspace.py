"""`FuzzyHalfspace`, against brute force, the kernel's series and scikit-learn's own checks."""

from itertools import combinations, product

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from askless import InputError
from askless.learn import FuzzyHalfspace, norm_bound
from askless.learn.halfspace.bound import approximation
from askless.learn.halfspace.covering import Covering
from askless.learn.halfspace.geometry import kernel

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def phi(margins, steepness):
    return 1 / (1 + np.exp(-4 * steepness * margins))


def sphere(count, width=4, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, width))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows, (rows[:, 0] > 0) ^ (rng.random(count) < noise)


@parametrize_with_checks(
    [
        FuzzyHalfspace(),
        FuzzyHalfspace("nystrom", landmarks=20, C=3, gamma=1),
        FuzzyHalfspace("kernel", base="linear", loss="absolute", C=10),
        FuzzyHalfspace("covering", subsample=4, draws=10),
    ]
)
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_kernel_is_its_series_positive_semidefinite_and_between_two_thirds_and_two():
    rows = sphere(30)[0] * np.random.default_rng(1).random((30, 1))
    rows = np.vstack([rows, np.eye(4)[:1], -np.eye(4)[:1]])
    products = kernel(rows, rows)
    assert products == pytest.approx(sum((rows @ rows.T / 2) ** j for j in range(60)))
    assert np.linalg.eigvalsh(products).min() > -1e-12
    assert (products.min(), products.max()) == pytest.approx((2 / 3, 2))


@pytest.mark.parametrize("seed", range(3))
def test_covering_equals_brute_force(seed):
    rows, labels = sphere(9, noise=0.2, seed=seed)
    lifted, losses = np.column_stack([rows, np.ones(9)]), []
    for chosen, signs in product(combinations(range(9), 3), product([1, -1], repeat=3)):
        signed = lifted[list(chosen)] * np.array(signs)[:, None]
        machine = LinearSVC(C=2, loss="hinge", fit_intercept=False, tol=1e-6, random_state=0)
        weights = machine.fit(np.vstack([signed, -signed]), [1] * 3 + [0] * 3).coef_[0]
        losses.append(abs(labels - phi(lifted @ weights / np.linalg.norm(weights[:-1]), 2)).mean())
    found = Covering(rows, 2.0 * labels - 1, 3, 10**6, 2, np.random.default_rng(0))
    assert abs(labels - phi(found.margins(rows), 2)).mean() == pytest.approx(min(losses), abs=2e-3)


def test_coverings_probability_is_the_sigmoid_of_a_unit_margin():
    model = FuzzyHalfspace("covering", steepness=3, standardize=False, random_state=0)
    model.fit(*sphere(60))
    margins = model.decision_function(corners := np.vstack([np.zeros(4), np.eye(4)]))
    assert np.linalg.norm(margins[1:] - margins[0]) == pytest.approx(1)
    assert model.predict_proba(corners)[:, 1] == pytest.approx(phi(margins, 3))


@pytest.mark.parametrize("method", ["covering", "kernel", "nystrom"])
@pytest.mark.parametrize(("loss", "base"), [("hinge", "rbf"), ("absolute", "linear")])
def test_each_form_learns_through_noise(method, loss, base):
    model = FuzzyHalfspace(method, loss=loss, base=base, landmarks=40, random_state=0)
    assert model.fit(*sphere(400, noise=0.1)).score(*sphere(1000, seed=1)) > 0.9


@pytest.mark.parametrize("method", ["covering", "kernel", "nystrom"])
def test_rows_far_outside_the_ball_are_brought_to_its_surface(method):
    rows, labels = sphere(100)
    model = FuzzyHalfspace(method, base="linear", C=10, standardize=False).fit(rows, labels)
    for times in 2, 1e200:  # At 2 lies the kernel's pole.
        assert model.decision_function(times * rows) == pytest.approx(model.decision_function(rows))


def test_the_default_tunes_itself_to_a_fine_pattern_at_any_scale():
    rows = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    labels = np.sin(6 * rows[:, 0]) * np.sin(6 * rows[:, 1]) > 0
    rows = rows * [1e6, 1e-6] + [1e9, 0]
    model = FuzzyHalfspace(random_state=0).fit(rows[:1000], labels[:1000])
    assert model.score(rows[1000:], labels[1000:]) > 0.9


@pytest.mark.parametrize(("steepness", "epsilon"), [(0.5, 0.01), (1, 0.05), (3, 0.05)])
def test_the_norm_bound_is_that_of_a_polynomial_near_the_sigmoid(steepness, epsilon):
    series, margins = approximation(steepness, epsilon), np.linspace(-1, 1, 2001)
    assert abs(series(margins) - phi(margins, steepness)).max() <= epsilon
    squared = sum(weight**2 * 2**degree for degree, weight in enumerate(series.coef))
    assert norm_bound(steepness, epsilon) ** 2 == pytest.approx(squared)
    exponent = 7 * steepness * np.log(2 * steepness / epsilon) + 3
    assert squared <= 2 * steepness**4 + np.exp(exponent)


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"method": "kernal"}, 10, 'Did you mean "kernel"'),
        ({"C": 0}, 10, "C must be a number above 0"),
        ({"method": "covering", "subsample": 20}, 1000, "too many"),
        ({"method": "kernel"}, 20_001, 'Use method="nystrom"'),
    ],
)
def test_what_cannot_be_done_is_refused(options, rows, message):
    with pytest.raises(InputError, match=message):
        FuzzyHalfspace(**options).fit(*sphere(rows))
