"""ThreeTermDNF, against brute force and scikit-learn's own checks."""

import pickle
import subprocess
import sys
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import askless
from askless.learn import ThreeTermDNF
from askless.learn.dnf import halfspace
from askless.learn.dnf.cnf import surviving_clauses

quiet = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def cube(variables):
    return np.array(list(product([False, True], repeat=variables)))


def target(x):
    return (
        x[:, 0] & ~x[:, 1] & x[:, 2] | x[:, 3] & x[:, 4] & ~x[:, 5] | ~x[:, 6] & x[:, 7] & x[:, 8]
    )


def sample(rows, variables, seed=0):
    bits = np.random.default_rng(seed).random((rows, variables)) < 0.5
    return bits, target(bits)


@quiet
@parametrize_with_checks([ThreeTermDNF(method) for method in ("auto", "exact", "cnf", "halfspace")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@quiet
def test_exact_finds_a_formula_exactly_when_one_exists():
    rng, statuses = np.random.default_rng(0), set()
    for _ in range(60):
        bits = rng.permutation(cube(4))[: rng.integers(8, 17)]
        labels = np.r_[True, False, rng.random(len(bits) - 2) < 0.5]
        covers = [
            np.all((bits == term) | (np.array(term) == 2), axis=1)
            for term in product(range(3), repeat=4)
        ]
        safe = [cover for cover in covers if not cover[~labels].any()]
        exists = any(
            ((a | b | c) == labels).all() for a, b, c in combinations_with_replacement(safe, 3)
        )
        model = ThreeTermDNF("exact").fit(bits, labels)
        assert model.status_ == ("fits" if exists else "no formula")
        assert (model.predict(bits) == labels).all() == exists
        assert not model.predict(bits)[~labels].any()
        assert not exists or ThreeTermDNF("cnf").fit(bits, labels).status_ == "fits"
        statuses.add(model.status_)
    assert statuses == {"fits", "no formula"}


@pytest.mark.parametrize("seed", range(5))
def test_exact_adds_no_term_that_it_does_not_need(seed):
    bits = sample(300, 30, seed)[0]
    model = ThreeTermDNF("exact").fit(bits, bits[:, 0] & ~bits[:, 1] | bits[:, 2] & bits[:, 3])
    assert str(model.rule_) == "(x0 and not x1) or (x2 and x3)"


def test_exact_tells_running_out_from_no_formula():
    with pytest.warns(ConvergenceWarning, match="ran out of budget"):
        assert ThreeTermDNF("exact", budget=1000).fit(*sample(200, 50)).status_ == "ran out"
    for method in ("exact", "cnf"):
        for bits, labels in [(cube(4), cube(4).sum(axis=1) % 2), ([[1], [1]], [0, 1])]:
            with pytest.warns(ConvergenceWarning, match="No 3-term DNF fits"):
                assert ThreeTermDNF(method).fit(bits, labels).status_ == "no formula"


@pytest.mark.parametrize("rows", [1, 3, 8, 20, 100])
def test_cnf_keeps_exactly_the_shortest_clauses_that_hold(rows):
    bits = np.random.default_rng(rows).random((rows, 6)) < [0.5, 0.5, 0.2, 0.1, 0.9, 0.98]
    holding = [
        clause
        for size in (1, 2, 3)
        for clause in combinations(range(12), size)
        if len({literal // 2 for literal in clause}) == size
        and all(any(row[literal // 2] != literal % 2 for literal in clause) for row in bits)
    ]
    shortest = [c for c in holding if not any(set(other) < set(c) for other in holding)]
    assert sorted(surviving_clauses(bits)) == sorted(shortest)


@pytest.mark.parametrize("rows", [20, 60, 200])
def test_cnf_fits_its_rows_and_has_no_false_positive_anywhere(rows):
    bits, labels = sample(rows, 10)
    model = ThreeTermDNF("cnf").fit(bits, labels)
    assert (model.predict(bits) == labels).all()
    assert not (model.predict(cube(10)) & ~target(cube(10))).any()


@pytest.mark.parametrize(
    ("method", "rows", "variables", "error"),
    [
        ("exact", 200, 70, 0),
        ("cnf", 800, 70, 0),
        ("halfspace", 600, 10, 0.02),  # by linear programming
        ("halfspace", 2000, 20, 0.02),  # through the kernel
    ],
)
def test_each_method_learns_the_target(method, rows, variables, error):
    model = ThreeTermDNF(method).fit(*sample(rows, variables))
    assert model.status_ == "fits"
    assert model.score(*sample(2000, variables, seed=1)) >= 1 - error


@pytest.mark.parametrize("variables", [1, 2, 3, 7])
def test_the_kernel_is_the_inner_product_of_the_lift(variables):
    bits = np.random.default_rng(0).random((20, variables)) < 0.5
    lifted = halfspace.lift(bits, halfspace.triples(variables)).toarray()
    assert (halfspace.kernel(bits, bits[:5]) == lifted @ lifted[:5].T).all()


def test_auto_takes_the_first_method_that_fits():
    bits, labels = sample(600, 10)
    assert ThreeTermDNF().fit(bits, labels).method_ == "exact"
    assert ThreeTermDNF(budget=1000).fit(bits, labels).method_ == "cnf"
    noisy = ThreeTermDNF(C=0.3).fit(bits, labels ^ (np.arange(600) % 25 == 0))
    assert (noisy.method_, noisy.status_) == ("halfspace", "approximate")
    assert noisy.score(cube(10), target(cube(10))) > 0.95
    with pytest.raises(AttributeError, match="halfspace has no rule_"):
        _ = noisy.rule_


@pytest.mark.parametrize("method", ["exact", "cnf"])
def test_the_rule_is_ordinary_and_agrees_with_predict(method):
    model = ThreeTermDNF(method).fit(*sample(300, 10))
    bits = sample(200, 10, seed=1)[0]
    assert isinstance(model.rule_, askless.Rule)
    assert [*pickle.loads(pickle.dumps(model)).rule_.map(bits)] == model.predict(bits).tolist()


def test_the_rule_reads_named_columns_and_follows_a_refit():
    frame = pd.DataFrame(2 * cube(3) - 1, columns=["fever", "cough", "rash"])
    model = ThreeTermDNF().fit(frame, np.where((frame.fever > 0) & (frame.rash < 0), "yes", "no"))
    assert str(model.rule_) == "fever and not rash"
    assert model.rule_({"fever": 1, "rash": -1})
    assert model.rule_.mask(frame).tolist() == (model.predict(frame) == "yes").tolist()
    assert str(model.fit(frame, frame.cough).rule_) == "cough"


@pytest.mark.parametrize(
    ("options", "rows", "variables", "message"),
    [
        ({"method": "cnf"}, 30, 300, 'more than a rule can hold.*method="exact"'),
        ({"method": "cnf"}, 30, 2001, 'up to 2,000 variables.*method="exact"'),
        ({"method": "halfspace"}, 8001, 20, 'up to 8,000 rows.*method="cnf"'),
        ({"method": "cfn"}, 30, 9, 'Did you mean "cnf"'),
        ({"budget": 0}, 30, 9, "budget must be"),
        ({"C": "high"}, 30, 9, "C must be"),
        ({"binarize": None}, 30, 9, "binarize must be"),
    ],
)
def test_refusals_name_the_fix(options, rows, variables, message):
    with pytest.raises(askless.InputError, match=message):
        ThreeTermDNF(**options).fit(*sample(rows, variables))


def test_numba_waits_for_a_fit_and_a_missing_extra_says_how_to_install_it():
    code = """
import sys, askless.learn.dnf.exact, askless.learn.dnf.cnf
assert "numba" not in sys.modules
sys.modules["scipy"] = sys.modules["sklearn"] = None
from askless.learn import ThreeTermDNF
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[learn]"' in run.stderr
