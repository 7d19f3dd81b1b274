import pytest

import askless
from tests.support import Scenario


def span(report):
    return report.least_saving, report.most_saving


def test_items_given_up_at_the_cap_are_no_saving():
    dear = askless.check(lambda item: True, name="dear", cost=1)
    rule = askless.Rule(dear, strategy="written", max_spend=10, on_cap="unknown")
    assert list(rule.map(range(100))).count(None) == 90
    assert rule.report().estimated_saving == 1
    assert span(rule.report()) == (1, 1)


def report_of(expression, items, strategy):
    rule = askless.Rule(expression, strategy=strategy, on_error="unknown")
    list(rule.map(items))
    return rule.report()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("trouble", [0, 0.2])
def test_the_range_holds_the_true_saving_on_any_rule(trouble):
    for seed in range(60):
        # A check whose resource fails costs nothing, and then its price is not fixed.
        scenario = Scenario(seed, trouble=trouble, resources=not trouble, scorecards=seed % 4 == 3)
        items = scenario.items(3)
        ours = report_of(scenario.expression, items, "cheapest")
        written = report_of(scenario.expression, items, "written")
        if ours.spent:
            least, most = span(ours)
            assert least - 1e-9 <= written.spent / ours.spent <= most + 1e-9, seed
            assert least <= ours.estimated_saving <= most
            assert span(written) == pytest.approx((1, 1)), seed


def test_the_range_is_that_of_the_best_and_the_worst_that_skipped_checks_could_say():
    first = askless.check(lambda n: True, name="first", cost=3)
    second = askless.check(lambda n: True, name="second", cost=5)
    never = askless.check(lambda n: False, name="never", cost=1)
    report = report_of(first & second & never, range(10), "cheapest")
    assert span(report) == (3, 9)
    assert "saving is between 3.00× and 9.00×" in str(report)


def test_the_range_holds_where_a_resource_came_from_the_cache(tmp_path):
    score = askless.resource(lambda n: n, name="score", cost=10)
    high = askless.check(
        lambda n, score: score > 4, name="high", needs=[score], cost=1, cache=False
    )
    for _ in range(2):
        rule = askless.Rule(high, cache=tmp_path / "paid.db")
        list(rule.map(range(10)))
    assert rule.report().least_saving == 1
