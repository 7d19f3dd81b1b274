import asyncio

import pytest

from examples import paid_api


def test_the_answers_are_right_and_the_bill_is_the_apis():
    decisions, api = asyncio.run(paid_api.main(count=100))
    expected = ["Awful" in review and "broke" in review for review in paid_api.reviews(100)]
    assert [decision.value for decision in decisions] == expected
    assert sum(decision.cost for decision in decisions) == pytest.approx(api.billed)
    assert api.refused == 0


def test_the_cap_leaves_the_rest_undecided():
    decisions, api = asyncio.run(paid_api.main(count=60, max_spend=0.015))
    assert 0 < api.billed <= 0.015
    undecided = [decision for decision in decisions if decision.value is None]
    assert undecided
    assert all(decision.reason for decision in undecided)
