"""RuleClassifier finds planted rules, minds prices, and reports the fees that its rule pays."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import askless
from askless.errors import InputWarning
from askless.learn import RuleClassifier
from askless.learn.rules.prices import Prices

COSTS = {"age": 1, "tsh": (20, "draw"), "t3": (9, ["draw"]), "ward": 2, "draw": 3}


def patients(count, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 90, count),
            "tsh": np.where(random.random(count) < 0.1, np.nan, random.integers(0, 10, count)),
            "t3": random.integers(0, 10, count) / 10,
            "ward": random.choice(["east", "west", "north"], count),
        }
    )
    sick = (table.age > 60) & ((table.tsh > 6) | (table.t3 <= 0.1)) | (table.ward == "east")
    return table, np.where(sick, "sick", "fine")


def fitted(X, y, costs=None, error_cost=None, **options):
    return RuleClassifier(costs, error_cost, steps=160, random_state=0, **options).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return RuleClassifier(COSTS, 1000, steps=400, random_state=0).fit(*patients(800, seed=0))


@parametrize_with_checks([RuleClassifier(steps=24)])
@pytest.mark.slow
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_finds_a_planted_rule_in_its_cheapest_order(model):
    assert str(model.rule_) == '"ward = east" or ("age > 60" and ("t3 <= 0.1" or "tsh > 6"))'
    assert model.score(*patients(500, seed=1)) == 1


def test_reported_fees_are_those_of_the_columns_that_a_lazy_mapping_gave_out(model):
    class Lab(dict):
        def __missing__(self, test):
            self[test] = row[test]
            return self[test]

    X, y = patients(300, seed=2)
    rule, bills = model.rule_.replace(), []
    for row, label in zip(X.to_dict("records"), y, strict=True):  # noqa: B007
        lab = Lab()
        assert rule(lab) == (label == "sick")
        bill = sum({"age": 1, "tsh": 20, "t3": 9, "ward": 2}[test] for test in lab)
        bills.append(bill + 3 * ("tsh" in lab or "t3" in lab))
    assert model.fees(X).tolist() == bills
    assert model.cost(X, y) == pytest.approx(np.mean(bills))


def test_a_saved_or_pickled_rule_answers_and_pays_the_same_on_text(model, tmp_path):
    X, _ = patients(100, seed=3)
    model.save(tmp_path / "rule.json")
    rows = [{k: str(v).replace(".", ",") for k, v in row.items()} for row in X.to_dict("records")]
    for rule in askless.load_rule(tmp_path / "rule.json"), pickle.loads(pickle.dumps(model)).rule_:
        decisions = list(rule.decisions(rows))
        assert [each.value for each in decisions] == list(model.predict(X) == "sick")
        assert [each.cost for each in decisions] == list(model.fees(X))


def test_the_price_of_a_mistake_decides_what_is_worth_reading():
    random = np.random.default_rng(0)
    y = random.random(600) < 0.5
    X = {"dear": y.astype(int), "cheap": (y ^ (random.random(600) < 0.1)).astype(int)}
    costs = {"dear": 50, "cheap": 1}
    rules = [str(fitted(pl.DataFrame(X), y, costs, price).rule_) for price in (1, 100, 10_000)]
    assert rules[0] in ("true", "false")
    assert rules[1:] == ['"cheap > 0"', '"dear > 0"']


@pytest.mark.parametrize(("prices", "rule"), [((1, 50), "true"), ((50, 1), "false")])
def test_the_dearer_mistake_is_avoided(prices, rule):
    assert str(fitted(np.zeros((40, 1)), [0, 1] * 20, error_cost=prices).rule_) == rule


def test_noise_earns_no_checks():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 8))
    y = (X[:, 3] > 0) ^ (random.random(500) < 0.15)
    assert [check.name[:4] for check in fitted(X, y).rule_.checks] == ["x3 >"]


def test_it_finds_terms_that_pay_only_when_whole():
    X = np.array(list(itertools.product([0, 1], repeat=9)))
    y = X[:, :3].all(axis=1) | X[:, 3:6].all(axis=1)
    model = fitted(X, y, error_cost=1000)
    assert (model.score(X, y), model.rule_.expression.size) == (1, 6)
    assert fitted(X, y, error_cost=1000, max_checks=3).rule_.expression.size == 3


@pytest.mark.parametrize(
    ("column", "rule"),
    [
        (pd.array([1, 2, None, 3], "Int64"), '"a is missing"'),
        (pd.Categorical(["x", "y", None, "z"]), '"a is missing"'),
        (pd.array([False, None, True, False], "boolean"), '"a = true"'),
        ([7, 8, 9, 10], '"a = 9"'),
    ],
)
def test_nulls_flags_and_codes(column, rule):
    X = pd.concat([pd.DataFrame({"a": column, "b": "same"})] * 10)
    model = fitted(X, [0, 0, 1, 0] * 10, categorical=["a"] * isinstance(column, list))
    assert str(model.rule_) == rule
    assert model.rule_.mask(X).tolist() == [False, False, True, False] * 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"agee": 1}}, 'Did you mean "age"'),
        ({"costs": {"age": (1, "draw")}}, '"draw" is needed but has no price'),
        ({"costs": {"age": (1, "t3"), "t3": (1, "age")}}, "circle"),
        ({"costs": {"age": -1}}, "not negative"),
        ({"costs": {}}, "No column has a price"),
        ({"costs": [1, 2]}, "must map column names"),
        ({"error_cost": 0}, "above 0"),
        ({"error_cost": (1, 2, 3)}, "one or two"),
        ({"categorical": ["wart"]}, 'Did you mean "ward"'),
        ({"costs": pl.Series([1, 2])}, "must map column names"),
        ({"costs": pd.DataFrame({"cost": [1, 2]})}, 'needs the columns "check" and "cost"'),
        ({"costs": pd.Series([1, 2], ["age", "age"])}, "two prices"),
        ({"positive": "sik"}, 'Did you mean "sick"'),
        ({"positive": ["sick", "fine"]}, "leave at least one"),
        ({"max_checks": 0}, "whole number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(askless.InputError, match=message):
        fitted(*patients(30, seed=0), **options)


def test_a_stray_word_among_numbers_is_refused():
    X = pd.DataFrame({"tsh": [*range(9), "<0.1"]})
    with pytest.raises(askless.InputError, match=r"""column "tsh", '<0\.1' is not a number"""):
        fitted(X, [0, 1] * 5)


def test_the_price_of_a_miss_protects_the_positive_class(tmp_path):
    X, y = np.zeros((40, 1)), ["disease", "healthy"] * 20
    model = fitted(X, y, error_cost=(1, 50), positive="disease")
    assert set(model.predict(X)) == {model.positive_} == {"disease"}
    assert (model.cost(X, y), model.cost(X, y, (4, 1)), str(model.rule_)) == (0.5, 2, "true")
    assert model.describe().startswith("Answer disease when")
    model.save(tmp_path / "rule.json")
    assert '"true_for": "disease"' in (tmp_path / "rule.json").read_text()
    with pytest.raises(ValueError, match=r'protect "healthy".*positive='):
        fitted(X, y, error_cost=(1, 50))


@pytest.mark.parametrize("ward", [True, False])
def test_every_library_gives_the_same_rule_and_answers(ward):
    X = patients(120, seed=0)[0].assign(smokes=[True, False, False] * 40)
    X = X if ward else X.drop(columns="ward")  # With no text, a library would cast the flags.
    y = X.smokes & ~(X.tsh <= 3)
    tables = [X, pl.from_pandas(X), pa.Table.from_pandas(X), X.convert_dtypes()]
    labels = [y, pl.from_pandas(y), pa.chunked_array([y]), y.astype("category")]
    models = [fitted(table, each) for table, each in zip(tables, labels, strict=True)]
    arrays = [X.to_numpy(), tables[1].to_numpy()]
    assert {str(model.rule_) for model in models} == {'"smokes = true" and not "tsh <= 3"'}
    for table in tables:
        assert models[0].predict(table).tolist() == y.tolist()
    for array in arrays:
        with pytest.warns(UserWarning, match="feature names"):
            assert models[0].predict(array).tolist() == y.tolist()
        assert fitted(array, y).predict(arrays[0]).tolist() == y.tolist()


@pytest.mark.parametrize("library", [pd.DataFrame, pa.Table.from_pandas])
def test_a_category_column_holds_codes(library):
    X = pd.DataFrame({"ward": pd.Categorical([7, 8, 9, 10] * 10)})
    assert str(fitted(library(X), [0, 0, 1, 0] * 10).rule_) == '"ward = 9"'


@pytest.mark.parametrize("cells", [["none", None, "mild"], ["None", "", ""], ["Na", "NA", "K"]])
def test_a_word_is_a_category_and_not_a_missing_value(cells):
    model = fitted(pd.DataFrame({"pain": cells * 12}), [1, 0, 0] * 12)
    assert [model.rule_({"pain": cell}) for cell in cells] == [True, False, False]


def test_a_category_matches_in_any_letter_case_and_a_new_one_warns(model, tmp_path):
    model.save(tmp_path / "rule.json")
    rule = askless.load_rule(tmp_path / "rule.json")
    assert rule({"ward": "East"}) and not rule({"ward": "NORTH", "age": 20})
    with pytest.warns(InputWarning, match='"eats" is new.*Did you mean "east"'):
        assert not rule({"ward": "eats", "age": 20})


def test_categories_that_were_learned_in_two_letter_cases_stay_apart():
    X, y = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 12}), [0, 0, 1] * 12
    with pytest.warns(InputWarning, match="spell them alike"):
        assert fitted(X, y).predict(X).tolist() == y


TABLE = {"check": [*COSTS], "cost": [1, 20, 9, 2, 3], "needs": [None, "draw", "draw", "", None]}


@pytest.mark.parametrize(
    "costs",
    [
        pd.Series(COSTS),
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).set_index("check"),
        pl.DataFrame(TABLE),
        pa.table(TABLE | {"needs": [[], ["draw"], ["draw"], [], None]}),
    ],
)
def test_costs_as_a_series_or_a_frame(costs):
    assert Prices(costs, ["age", "tsh", "t3", "ward"]).of == Prices(COSTS, [*COSTS]).of


def test_a_probability_is_the_share_among_rows_with_the_same_outcomes():
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (3000, 2))
    risk = np.array([[0.05, 0.7], [0.95, 0.95]])[X[:, 0], X[:, 1]]
    y = np.where(random.random(3000) < risk, "ill", "well")
    model = fitted(X, y, {"x0": 1, "x1": 5}, positive="ill")
    assert model.predict_proba(X) == pytest.approx(np.c_[risk, 1 - risk], abs=0.04)
