"""Whole programs, as a user of release 0.1.0 wrote them."""

import asyncio
import copy
import json

import pandas as pd
import pytest

import askless
from askless.learn import ClauseLearner, RuleClassifier
from tests.compatibility import shop
from tests.compatibility.usage import SAMPLES, keys, table

ORDERS = shop.orders(200)
ANSWERS = list(map(shop.should_ship, ORDERS))
KEPT = list(filter(shop.should_ship, ORDERS))


@pytest.mark.parametrize(
    "strategy",
    [
        *("adaptive", "written", "cheapest", "naive-learning", "greedy-learning"),
        *("naive-learning-paper", "greedy-learning-paper"),
        askless.NaiveLearning(samples=10, theta=1),
        askless.GreedyLearning(samples=10, theta=1),
    ],
)
def test_filter_save_and_go_on(strategy, tmp_path):
    rule = askless.Rule(shop.ship, strategy=strategy, seed=0)
    assert list(rule.filter(ORDERS)) == KEPT
    rule.save(tmp_path / "state.json")
    resumed = rule.replace().load(tmp_path / "state.json")
    helper = copy.copy(resumed)
    assert [helper(order) for order in ORDERS] == ANSWERS
    assert resumed.merge(helper).report().items == 400


def test_filter_a_dataframe_with_rule_text():
    text = "honest and not banned and at_least(1, large, abroad)  # what we ship"
    expression = askless.parse(text, [shop.honest, shop.banned, shop.large, shop.abroad])
    rule, frame = askless.Rule(expression), pd.DataFrame(ORDERS)
    assert rule.mask(frame).tolist() == ANSWERS
    assert rule.filter(frame).to_dict("records") == KEPT


def test_ask_a_paid_async_judge():
    @askless.check(cost=1, limit=askless.Limit(concurrency=4, rate=1e6, timeout=60))
    async def honest(order):
        askless.charge(2)
        return order["price"] != 13

    wanted = askless.any_of(shop.large, shop.abroad)
    rule = askless.Rule(askless.all_of(honest, ~shop.banned, wanted))

    async def main():
        assert [answer async for answer in rule.amap(ORDERS, concurrency=8)] == ANSWERS
        assert [order async for order in rule.afilter(ORDERS)] == KEPT
        assert [each.item async for each in rule.adecisions(ORDERS)] == ORDERS
        known = {"honest": True, "abroad": False, "total": 500}
        return await rule.adecide({}, known, deadline=60)

    decision = asyncio.run(main())
    assert (decision.value, decision.cost) == (True, 1)
    judged = rule.report().checks["honest"]
    assert judged.cost == 2 * judged.asked > 0


def test_plan_from_probabilities_and_save_the_plan(tmp_path):
    costs = {"spam": 1, "new": 2, "banned": 4}
    rates = {"spam": 0.9, "new": 0.5, "banned": 0.5}
    plan = askless.plan("spam and new or banned", costs=costs, probabilities=rates)
    plan.save(tmp_path / "plan.json")
    assert askless.Plan.load(tmp_path / "plan.json").order == ["new", "spam", "banned"]
    assert (plan.expected_cost, plan.written_cost) == pytest.approx((4.7, 5))
    released = json.loads((SAMPLES / "keys.json").read_text())["plan"]
    fields = {key for key in released if not key.startswith(".usage")}
    assert fields <= keys(plan.to_dict())
    assert [key for key in fields if not hasattr(plan, key[1:])] == []


def test_hear_that_a_budget_would_hide_the_rare_answer():
    rare = askless.check(lambda number: number % 500 == 0, name="rare", cost=1)
    with pytest.warns(askless.RareAnswerWarning):
        list(askless.Rule(rare, max_error=0.2, seed=0).map(range(3000)))


def test_learn_a_rule_and_run_it_from_its_file(tmp_path):
    X, _ = table()
    y = [row[0] & row[2] for row in X]
    model = RuleClassifier({"a": 1, "c": (2, "fee"), "fee": 3}, 1000, steps=100, random_state=0)
    model.fit(X, y, columns=list("abcdef")).save(tmp_path / "rule.json")
    assert (model.fees(X).mean(), model.cost(X, y)) == (3.5, 3.5)
    assert askless.load_rule(tmp_path / "rule.json").decide({"a": 0}).cost == 1


def test_learn_a_clause_from_answers():
    learner = ClauseLearner([shop.large, shop.abroad, ~shop.honest], noise=0, seed=0)
    for order in ORDERS:
        learner.learn(learner.predict(order), order["abroad"])
    assert str(learner.rule(strategy="written")) == "abroad"
    assert learner.mistakes < learner.answers == 200 < learner.spent
