"""ClauseLearner over live checks."""

import asyncio
import subprocess
import sys
from collections import Counter
from operator import itemgetter
from random import Random

import pytest

import askless
from askless.learn import ClauseLearner


def rows(count, width=4, seed=0):
    rng = Random(seed)
    return [[rng.random() < 0.3 for _ in range(width)] for _ in range(count)]


def columns(*costs):
    return [askless.check(itemgetter(i), name="abcd"[i], cost=c) for i, c in enumerate(costs)]


def teach(learner, target, count=600):
    predictions = []
    for row in rows(count):
        predictions.append(learner.predict(row))
        learner.learn(predictions[-1], target(row))
    return predictions


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"noise": 0},
        {"method": "online", "probabilities": [0.3] * 4, "rate": 0.51},
        {"method": "on-approx", "probabilities": [0.25] * 4, "patience": 40},
    ],
)
def test_each_method_gives_an_ordinary_rule(options):
    learner = ClauseLearner(columns(4, 3, 2, 1), seed=0, **options)
    # That method starts with the cheapest checks that reach the rate, and the others with none.
    assert str(learner.rule()) == ("d or c" if options.get("method") == "online" else "false")
    predictions = teach(learner, lambda row: row[0] or row[2], 1000)
    rule = learner.rule(strategy="written")
    assert str(rule) == "c or a"
    assert [*rule.map(rows(50))] == [row[0] or row[2] for row in rows(50)]
    assert learner.answers == 1000
    assert learner.mistakes == sum(bool(p) != (p.item[0] or p.item[2]) for p in predictions)


def test_answers_may_come_late_out_of_order_or_never():
    learner, rng = ClauseLearner(columns(1, 2, 3, 4), seed=0), Random(1)
    for batch in range(15):
        predictions = [learner.predict(row) for row in rows(100, seed=batch)]
        for prediction in rng.sample(predictions, 70):
            learner.learn(prediction, prediction.item[1] or prediction.item[3])
    assert str(learner.rule()) == "b or d"


def test_it_pays_for_exactly_what_it_calls():
    calls = Counter()

    def billed(i, price):
        def function(row, *shared):
            calls[id(row), i] += 1
            askless.charge(price)
            return row[i]

        return function

    shared = askless.resource(billed(3, 5), name="shared")
    checks = [askless.check(billed(i, i + 1), name="abc"[i], needs=[shared]) for i in range(3)]
    learner = ClauseLearner(checks, seed=0)
    predictions = teach(learner, lambda row: row[0] or row[1])
    assert set(calls.values()) == {1}
    bill = sum([1, 2, 3, 5][i] for _, i in calls)
    assert learner.spent == sum(p.cost for p in predictions) == bill
    assert str(learner.rule()) == "a or b"


def test_charged_costs_set_the_order():
    def charging(i, price):
        return askless.check(lambda row: askless.charge(price) or row[i], name="ab"[i], cost=1)

    learner = ClauseLearner([charging(0, 50), charging(1, 2)], seed=0)
    teach(learner, lambda row: row[0] or row[1])
    assert str(learner.rule()) == "b or a"


def test_guards_negations_and_unpriced_checks():
    a, b, _, d = columns(None, None, None, None)

    @askless.check(when=a)
    def guarded(row):
        assert row[0]
        return row[2]

    learner = ClauseLearner([a, ~b, guarded, d], seed=0)
    predictions = teach(learner, lambda row: not row[1] or (row[0] and row[2]), 3000)
    assert not any(prediction.errors for prediction in predictions)
    assert set(str(learner.rule()).split(" or ")) == {"not b", "guarded"}


def test_failures_and_unknowns_follow_the_rules_of_any_rule():
    broken = askless.check(lambda row: 1 / 0, name="broken", cost=0.1)
    unsure = askless.check(lambda row: askless.UNKNOWN, name="unsure", cost=0.5)
    with pytest.raises(ZeroDivisionError):
        ClauseLearner([broken]).predict([])
    learner = ClauseLearner([broken, unsure, *columns(1, 1)], on_error="unknown", seed=0)
    first, *_ = teach(learner, itemgetter(1))
    assert (first.value, list(first.errors)) == (None, ["broken"])
    assert str(learner.rule()) == "b"


def test_known_results_are_not_paid_for():
    prediction = ClauseLearner(columns(1)).predict([False], known={"a": True})
    assert (prediction.value, prediction.because, prediction.cost) == (True, {"a": True}, 0)


def test_async_and_batch_checks():
    @askless.check(cost=1, batch=8)
    async def remote(batch):
        return [row[1] for row in batch]

    async def serve():
        for batch in range(10):
            for prediction in await asyncio.gather(*map(learner.apredict, rows(16, seed=batch))):
                learner.learn(prediction, prediction.item[1])

    learner = ClauseLearner([*columns(1), remote], seed=0)
    asyncio.run(serve())
    assert str(learner.rule()) == "remote"


def test_a_seed_repeats_a_run():
    def asked(seed):
        learner = ClauseLearner(columns(1, 2, 3, 4), seed=seed)
        return [prediction.asked for prediction in teach(learner, any, 200)]

    assert asked(1) == asked(1) != asked(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "robst"}, 'Did you mean "robust"'),
        ({"rate": 0.5}, 'takes no rate. Drop it, or use method="online"'),
        ({"noise": 0.5}, "noise must be a number from 0 to 0.45"),
        ({"confidence": 95}, "confidence must be"),
        ({"method": "online", "rate": 0.5}, "needs 2 probabilities"),
        ({"method": "online", "probabilities": [0.1, 0.2]}, "rate must be"),
        ({"method": "on-approx", "probabilities": [0.1, 2]}, "Each probability"),
        ({"method": "on-approx", "probabilities": 0.1}, "needs 2 probabilities"),
        ({"on_error": "skip"}, "on_error must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(askless.InputError, match=message):
        ClauseLearner(columns(1, 2), **options)


def test_bad_answers_are_refused():
    with pytest.raises(askless.InputError, match="no checks"):
        ClauseLearner([])
    learner, other = ClauseLearner(columns(1)), ClauseLearner(columns(1))
    prediction = learner.predict([True])
    for answer in ("no", None, 0.5, askless.UNKNOWN):
        with pytest.raises(askless.InputError, match="True or False"):
            learner.learn(prediction, answer)
    with pytest.raises(askless.InputError, match="another learner"):
        other.learn(prediction, True)
    learner.learn(prediction, 1)
    with pytest.raises(askless.InputError, match="already has its answer"):
        learner.learn(prediction, True)


def test_it_needs_no_extra():
    code = "import sys; from askless.learn import ClauseLearner; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"sklearn", "scipy", "numba"}
