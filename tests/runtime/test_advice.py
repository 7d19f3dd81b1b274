"""`Rule.next`, against the costs of deciding every possible item."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest

import askless
from askless import UNKNOWN, Rule, at_least, check, resource
from askless.learn import RuleClassifier

SAVED = {
    "format": "askless-rule",
    "version": 1,
    "rule": "old and (high or gone) and low",
    "true_for": "ill",
    "checks": {
        "old": {"column": "age", "test": ">", "value": 60.0},
        "high": {"column": "tsh", "test": ">", "value": 6.0},
        "gone": {"column": "tsh", "test": "missing"},
        "low": {"column": "t4", "test": "<=", "value": 1.0},
    },
    "resources": {
        "age": {"kind": "number", "cost": 0},
        "blood": {"kind": "fee", "cost": 10},
        "tsh": {"kind": "number", "cost": 20, "needs": ["blood"]},
        "t4": {"kind": "number", "cost": 4, "needs": ["blood"]},
    },
}


def never(*arguments):
    raise AssertionError("Nothing may be called.")


@pytest.fixture
def learned(tmp_path):
    Path(tmp_path, "rule.json").write_text(json.dumps(SAVED))
    return askless.load_rule(tmp_path / "rule.json")


@pytest.mark.parametrize("seed", range(8))
def test_following_the_advice_gives_the_answer_at_the_expected_cost(seed):
    rng = random.Random(seed)
    fee = resource(lambda item: None, name="fee", cost=7)
    a, b, c, d, e = (
        check(
            lambda item, *_, n=n: item[n],
            name=str(n),
            cost=rng.randint(1, 9),
            needs=[fee] * (n % 2),
        )
        for n in range(5)
    )
    expression = rng.choice(
        [a & (b | ~c) | d & e, at_least(3, a, b, c, d, e), a & b | ~a & (c | d)]
    )
    items = list(itertools.product([False, True], repeat=5))
    decisions = list(Rule(expression, strategy="written").decisions(items))
    rule = Rule(expression, strategy="written")
    assert rule.next(None).expected_cost == pytest.approx(sum(d.cost for d in decisions) / 32)
    for item, decision in zip(items, decisions, strict=True):
        known = {}
        while name := (advice := rule.next(item, known)).next:
            known[name] = item[int(name)]
        assert (advice.value, tuple(known), advice.expected_cost) == (
            decision.value,
            decision.asked,
            0,
        )
        assert advice.because == decision.because
    assert (rule.report().items, rule.report().spent) == (0, 0)


def test_the_expected_cost_follows_what_the_rule_has_seen():
    first, second = check(lambda n: n % 10, name="first", cost=1), check(bool, cost=100)
    rule = Rule(first | second)
    assert rule.next(0).expected_cost == 51
    list(rule.map(range(2000)))
    assert rule.next(0).expected_cost == pytest.approx(11, abs=0.5)


def test_a_guard_comes_first_and_a_paid_fee_changes_the_choice():
    allowed = check(never, name="allowed", cost=50)
    guarded = check(never, name="guarded", cost=1, when=allowed, otherwise=False)
    assert Rule(guarded).next(None).next == "allowed"
    assert Rule(guarded).next(None, {"allowed": False}).value is False

    blood = resource(never, name="blood", cost=30)
    rule = Rule(
        check(never, name="scan", cost=10) | check(never, name="tsh", cost=2, needs=[blood])
    )
    assert rule.next(None).next == "scan"
    drawn = rule.next(None, {"blood": True})
    assert (drawn.next, drawn.expected_cost, bool(drawn)) == ("tsh", 7, False)
    unknown = rule.next(None, {"scan": False, "tsh": UNKNOWN})
    assert (unknown.value, unknown.next) == (None, None)


def test_a_learned_rule_names_columns_and_keeps_unbought_apart_from_missing(learned):
    assert learned.next({}).next == "age"
    assert learned.next({"age": 30}).because == {"old": False}
    for item in ({"age": 80}, {"Age": "80", "tsh": " "}):
        assert (learned.next(item).value, learned.next(item).next) == (None, "tsh")
    for advice in (learned.next({"age": 80, "tsh": None}), learned.next({"age": 80}, {"tsh": "9"})):
        assert (advice.next, advice.expected_cost) == ("t4", 4)
    assert learned.next({"t4": 3}).value is False
    assert learned.next({"age": 80, "t4": 0.5}).expected_cost == 20
    with pytest.raises(askless.InputError, match=r"not bought yet, rule\.next"):
        learned.decide({"age": 80})


def test_a_wide_vote_is_estimated_by_sampling():
    votes = [check(never, name=f"v{n}", cost=1) for n in range(61)]
    # By Banach's matchbox problem, 31 equal tosses of a fair coin take about 55.7 tosses.
    assert Rule(at_least(31, *votes)).next(None).expected_cost == pytest.approx(55.7, abs=1)


def test_a_learned_rule_expects_the_mean_fees_of_its_training_rows(tmp_path):
    rows = np.random.default_rng(0).random((300, 2)).round(2)
    labels = (rows[:, 0] > 0.9) & (rows[:, 1] > 0.3)
    fitted = RuleClassifier({"x0": 1, "x1": 20}, error_cost=5000, random_state=0, steps=200)
    fitted.fit(rows, labels).save(tmp_path / "rule.json")
    advice = askless.load_rule(tmp_path / "rule.json").next({})
    assert advice.next == "x0"
    assert advice.expected_cost == pytest.approx(fitted.fees(rows).mean(), rel=0.05)
    assert 2 < advice.expected_cost < 5
