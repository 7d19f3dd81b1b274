"""Several classes: a rule for each split, with every column paid for once."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from askless import InputError, load_rule
from askless.learn import RuleClassifier

COSTS = {"age": 1, "tsh": (20, "draw"), "t3": (9, "draw"), "draw": 3}
X = pd.DataFrame([*itertools.product(range(3), repeat=3)] * 6, columns=["age", "tsh", "t3"])
y = np.select([X.tsh < 2, X.t3 == 2, X.age == 2], ["well", "severe", "old"], "mild")


def fitted(costs=COSTS, error_cost=10_000, **options):
    return RuleClassifier(costs, error_cost, steps=80, random_state=0, **options).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_each_class_is_found_and_a_shared_fee_is_paid_once(model):
    assert model.predict(X).tolist() == y.tolist()
    assert model.positive_ == ["mild", "old", "severe"]
    assert model.fees(X).tolist() == np.where(y == "well", 23, 33).tolist()
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y.tolist()


def test_a_column_that_an_earlier_rule_bought_is_free():
    # The cheap column tells only the last two classes apart.
    table, labels = np.tile([[0, 0], [0, 1], [1, 0], [2, 1]], (30, 1)), [0, 0, 1, 2] * 30
    model = RuleClassifier({"x0": 20, "x1": 1}, 1000, steps=80, random_state=0).fit(table, labels)
    assert model.cost(table, labels) == 20


def test_the_file_gives_a_rule_for_each_class(model, tmp_path):
    model.save(path := tmp_path / "rule.json")
    assert load_rule(path).mask(X).tolist() == (y != "well").tolist()
    for name in model.classes_:
        assert load_rule(path, name).mask(X).tolist() == (y == name).tolist()
    with pytest.raises(InputError, match='Did you mean "severe"'):
        load_rule(path, "sever")
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | {"splits": saved["splits"][:-1]}))
    with pytest.raises(InputError, match="do not lead to one class"):
        load_rule(path)


def test_only_a_missed_positive_class_has_the_price_of_a_miss():
    model = fitted({"age": 1e9}, (1, 1000), positive="old")
    assert set(model.predict(X)) == {"old"}
    assert model.cost(X, y) == pytest.approx(np.mean(y != "old"))


def test_it_is_never_worse_than_one_answer_for_all():
    table, labels = np.zeros((100, 1)), np.repeat(list("abc"), [40, 30, 30])
    assert set(RuleClassifier(steps=8).fit(table, labels).predict(table)) == {"a"}
