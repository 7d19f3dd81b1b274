"""The strategies that need no statistics."""

import pytest

import askless
from askless import Rule, all_of
from tests.support import Scenario, in_python


@pytest.mark.parametrize("seed", range(15))
def test_written_asks_no_check_that_python_would_not_and_in_pythons_order(seed):
    scenario = Scenario(seed, trouble=0, always=False)
    rule = Rule(scenario.expression, strategy="written")
    for item in scenario.items(15):
        python = []

        def ask(check, item=item, python=python):
            python.append(check.name)
            return item.script[check.name]

        try:
            in_python(scenario.expression, ask)
        except TypeError:  # from otherwise=UNKNOWN
            continue
        remaining = iter(python)
        assert all(name in remaining for name in rule.decide(item).asked)
    assert rule.report().estimated_saving in (None, pytest.approx(1, abs=0.02))


def test_cheapest_counts_a_resource_only_until_it_is_paid_for():
    shared = askless.resource(bool, name="shared", cost=4)
    prices = {"dear": (6, []), "second": (3, [shared]), "first": (1, [shared]), "cheap": (2, [])}
    expression = all_of(
        askless.check(lambda *_: True, name=name, cost=cost, needs=needs)
        for name, (cost, needs) in prices.items()
    )
    decision = Rule(expression, strategy="cheapest").decide(None)
    assert (decision.asked, decision.cost) == (("cheap", "first", "second", "dear"), 16)
