"""`neg_cost` makes a grid search count fees."""

from functools import partial

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from askless.learn import RuleClassifier, neg_cost

y = np.arange(200) % 2
X = np.c_[y, y ^ (np.arange(200) % 25 == 0)]  # The second column is wrong on 4% of rows.
MODEL = RuleClassifier({"x0": 50, "x1": 1}, 100, steps=40, random_state=0)


def test_accuracy_prefers_the_dear_column_and_cost_the_cheap_one():
    def best(scoring):
        search = GridSearchCV(MODEL, {"error_cost": [1, 100, 10**5]}, scoring=scoring, cv=2)
        return search.fit(X, y).best_params_["error_cost"], search.best_score_

    assert best("accuracy") == (10**5, 1)
    assert best(partial(neg_cost, error_cost=100)) == (100, pytest.approx(-5))


def test_it_reaches_the_end_of_a_pipeline():
    assert neg_cost(make_pipeline(StandardScaler(), MODEL).fit(X, y), X, y) == pytest.approx(-5)
