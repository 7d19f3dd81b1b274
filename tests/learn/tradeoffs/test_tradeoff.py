"""`tradeoff`, with real worker processes."""

import os
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from askless import InputError
from askless.learn import Router, RuleClassifier, tradeoff

X = np.random.default_rng(0).normal(size=(400, 3))
y = np.where(X[:, 0] > 0, "up", "down")


@pytest.mark.slow
def test_the_error_is_measured_on_rows_that_the_learner_has_not_seen():
    noise = np.random.default_rng(1).integers(2, size=400)
    result = tradeoff(X, noise, ["tree"], sizes=[300])
    assert 0.35 < result.error() < 0.65


@pytest.mark.slow
def test_learners_of_every_kind_improve_with_rows_and_a_seed_repeats():
    learners = [LogisticRegression(), "forest", Router(["down", "up"], method="linear", seed=0)]
    first, second = (
        tradeoff(table, y, learners, sizes=[8, 300], repeats=2) for table in (X, pd.DataFrame(X))
    )
    assert [point.errors for point in first.points] == [point.errors for point in second.points]
    few, many = first.points[::2], first.points[1::2]
    assert [point.learner for point in many] == ["LogisticRegression", "forest", "Router"]
    assert all(a.error > b.error and b.error < 0.1 for a, b in zip(few, many, strict=True))


@pytest.mark.slow
def test_the_positive_class_is_measured_shown_and_protected():
    learners = {
        "always": DummyClassifier(strategy="constant", constant="down"),
        "wary": RuleClassifier(error_cost=(1, 100), steps=1),
    }
    result = tradeoff(0 * X, y, learners, positive="down", sizes=[50], repeats=1)
    assert "for the label down" in repr(result)
    for point in result.points:
        assert (point.recall, point.precision) == (1, pytest.approx(1 - point.error))


@pytest.mark.slow
def test_positive_classes_among_several_stand_against_the_rest():
    labels = np.where(X[:, 0] > 0, "up", np.resize(["left", "right"], 400))
    result = tradeoff(X, labels, ["tree"], positive=["left", "right"], sizes=[300], repeats=1)
    assert (result.true_for, result.error() < 0.05) == ("left or right", True)


@pytest.mark.slow
def test_slow_failing_and_crashing_learners_cost_only_their_own_points(tmp_path):
    class Moody(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            if len(y) == 10:
                raise ValueError("too few")
            if len(y) == 20:
                os._exit(1)
            if len(y) > 30:
                (tmp_path / str(os.getpid())).touch()
                time.sleep(600)
            return self

        def predict(self, X):
            time.sleep(0.05)
            return np.where(X[:, 0] > 0, "up", "down")

    result = tradeoff(X, y, Moody(), sizes=[10, 20, 30, 40, 50, 60], repeats=1, time_limit=1)
    failed, crashed, finished, *stopped = result.points
    assert failed.note == "ValueError: too few"
    assert "terminated" in crashed.note
    assert finished.error == 0
    assert finished.seconds >= 0.05  # Predicting counts.
    assert [point.note for point in stopped] == ["stopped at the time limit"] * 2
    assert [psutil.pid_exists(int(file.name)) for file in tmp_path.iterdir()] == [False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": ["logistc"]}, 'Did you mean "logistic"'),
        ({"learners": [LinearRegression()]}, "not a classifier"),
        ({"learners": [LogisticRegression]}, "Give an instance"),
        ({"learners": [LogisticRegression(C=-1)], "sizes": [50]}, "No fit finished.*'C'"),
        ({"sizes": [301]}, "up to 300"),
        ({"target_error": 5}, "from 0 to 1"),
        ({"price_per_label": -1}, "not negative"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        tradeoff(X, y, **options)
