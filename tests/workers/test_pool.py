"""Jobs on workers that live in this process, and die when they are told to."""

import json
import pickle
import random
from concurrent.futures import Future
from itertools import count, islice

import pytest

import askless
from askless import Rule
from askless.api.inner import Inner
from askless.api.strategies import STRATEGIES
from askless.workers.pool import WorkerPool, WorkersLostError, perform
from tests.support import Failure, Scenario, expected


class Death(Exception):
    pass


class Worker:
    """It dies after doing a chunk's work, which is when the most is at stake."""

    def __init__(self, rule, dies):
        self.rule, self.dies, self.stopped = rule, dies, False

    def send(self, chunk, loan):
        assert not self.stopped
        receipt = perform(self.rule, lambda: list(self.rule.rule.map(chunk)), loan.amount)
        future = Future()
        if self.dies(chunk):
            future.set_exception(Death())
        else:
            future.set_result(pickle.loads(pickle.dumps(receipt)))
        return future

    def stop(self):
        self.stopped = True


class Crew:
    def __init__(self, rule, workers=2, dies=lambda chunk: False, most=200):
        self.started = []

        def start(share):
            self.started.append(Worker(share.rule(rule.expression), dies))
            return self.started[-1]

        self.job = WorkerPool(Inner(rule), workers, start, (Death,), (1, most))

    def run(self, items):
        items = iter(items)
        return self.job.run(lambda size: list(islice(items, size)))

    def answers(self, items):
        return [answer for _, answers in self.run(items) for answer in answers]


def at_chunks(*numbers):
    chunks = count()
    return lambda chunk: next(chunks) in numbers


def pairs(items, seed=0):
    rng = random.Random(seed)
    return [(rng.random() < 0.5, rng.random() < 0.97) for _ in range(items)]


def both(bill=None, **options):
    def priced(at, cost):
        def function(pair):
            if bill is not None:
                bill.append(cost)
            return pair[at]

        return askless.check(function, name=f"c{at}", cost=cost)

    return Rule(priced(1, 10) & priced(0, 1), **options)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("seed", range(3))
def test_answers_are_the_reference_evaluators_and_count_once(strategy, seed):
    scenario = Scenario(seed)
    rule = Rule(scenario.expression, strategy=strategy, on_error="unknown")
    list(rule.map(scenario.items(10)))
    items = scenario.items(80)
    right = [expected(scenario.expression, item) for item in items]
    crew = Crew(rule, dies=at_chunks(2, 5), most=16)
    assert crew.answers(items) == [None if isinstance(each, Failure) else each for each in right]
    assert rule.report().items == 90
    assert [worker.stopped for worker in crew.started] == [True] * 4


def test_the_caller_learns_the_order_and_the_cost():
    bill = []
    rule = both(bill)
    Crew(rule).answers(pairs(500))
    assert (rule.report().order, rule.report().spent) == (["c0", "c1"], sum(bill))


@pytest.mark.parametrize("terms", [{"max_error": 0.04}, {"min_precision": 0.93}])
def test_only_delivered_answers_earn_budget(terms, tmp_path):
    rule, items = both(confidence=0.999, seed=1, **terms), pairs(8000)
    crew = Crew(rule, dies=at_chunks(20, 21, 30))
    answers = crew.answers(items)
    budget = rule.report().budget
    wrong = sum(answer != all(pair) for answer, pair in zip(answers, items, strict=True))
    allowed = 0.04 * 8000 if "max_error" in terms else 0.07 * sum(answers)
    assert (budget.answers, budget.streams) == (8000, 1)
    assert budget.shortcuts > 0
    assert wrong <= budget.mistakes_bound <= allowed

    def saved_ledger(rule):
        rule.save(path := tmp_path / "state.json")
        return json.loads(path.read_text())["ledger"]

    coins = [worker.rule.rule._engine.policy.auditor._ledger.coins for worker in crew.started]
    assert len(set(coins)) == len(coins) == 5
    assert sum(1 - worker.rule.report().budget.confidence for worker in crew.started) <= 0.001
    assert saved_ledger(rule)["totals"]["answers"] == 0


def test_the_report_says_that_each_stream_has_its_own_confidence():
    rule = both(max_error=0.2)
    rule((True, True))
    Crew(rule).answers(pairs(3000))
    assert (rule.report().budget.answers, rule.report().budget.streams) == (3001, 2)
    assert "for each of the 2 runs" in str(rule.report())


@pytest.mark.parametrize("deaths", [(), (0,), (3, 4, 9)])
def test_the_cap_is_hard_with_history_and_lost_work_included(deaths):
    bill = []
    rule = both(bill, max_spend=3000)
    list(rule.map(pairs(100)))
    answers = Crew(rule, workers=3, dies=at_chunks(*deaths)).answers(pairs(1000))
    assert None in answers
    assert rule.report().spent <= sum(bill) <= 3000
    assert deaths or sum(bill) > 2900


def test_a_cap_with_room_to_spare_leaves_nothing_undecided():
    assert None not in Crew(both(max_spend=7000), workers=3).answers(pairs(1000))


def test_a_chunk_that_kills_every_worker_ends_the_job():
    crew = Crew(both(), dies=lambda chunk: True)
    with pytest.raises(WorkersLostError, match="3 workers in turn"):
        crew.answers(pairs(1))
    assert [worker.stopped for worker in crew.started] == [True] * 3


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = count()
    crew = Crew(both(), most=10)
    results = crew.run((True, True) for _ in numbers)
    delivered = sum(len(chunk) for chunk, _ in islice(results, 50))
    results.close()
    assert next(numbers) <= delivered + 60
    assert all(worker.stopped for worker in crew.started)
