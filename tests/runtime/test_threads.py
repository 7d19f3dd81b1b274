"""One rule, used from several threads at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import askless
from askless import Rule
from tests.support import Scenario, expected


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("strategy", ["written", "adaptive"])
def test_answers_and_counts_are_exact(strategy, frequent_switches):
    scenario = Scenario(5, trouble=0.02)
    rule = Rule(scenario.expression, strategy=strategy, on_error="unknown", price_per_second=1e9)
    ways = [lambda items: map(rule, items), rule.map, rule.decisions] * 2
    shares = [scenario.items(300) for _ in ways]

    def work(way, items):
        answers = []
        for answer in way(items):
            answers.append(bool(answer))
            if len(answers) % 100 == 0:
                rule.report()
        return answers

    with ThreadPoolExecutor(len(ways)) as pool:
        answers = [each for share in pool.map(work, ways, shares) for each in share]
    items, report = [item for share in shares for item in share], rule.report()
    assert answers == [expected(scenario.expression, item) is True for item in items]
    assert (report.items, report.answers["true"]) == (len(items), sum(answers))
    assert report.spent == pytest.approx(sum(map(scenario.bill, items)))
    assert any(call.compiled for item in items for call in item.calls)


def test_checks_run_side_by_side_and_each_pays_its_own_charge():
    together = threading.Barrier(3, timeout=20)

    def meet(price):
        together.wait()
        askless.charge(price)

    with ThreadPoolExecutor(3) as pool:
        decisions = pool.map(Rule(askless.check(meet)).decide, [1, 2, 3])
    assert [decision.cost for decision in decisions] == [1, 2, 3]
