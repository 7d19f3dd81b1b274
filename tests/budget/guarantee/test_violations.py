"""Features that turn against the model cost money, and never the guarantee."""

import pytest

from askless.budget.guarantee.ledger import Ledger
from tests.budget.streams import exceeds
from tests.stand_ins.judged import judged, mistakes, records

TURNS = {
    "all flip": lambda record: not record["label"],
    "the surest flip": lambda record: record["label"] != (abs(record["score"]) > 3),
    "bursts": lambda record: record["label"] != (record["id"] // 25 % 2 == 0),
}


def violations(turn, seeds, size):
    """In how many runs some prefix has too many mistakes, when the labels turn half way."""
    count = 0
    for seed in range(seeds):
        items = records(size, seed)
        for record in items[size // 2 :]:
            record["label"] = TURNS[turn](record)
        rule = judged(seed=seed)
        count += exceeds(mistakes(rule.map(items), items), 0.1)
        assert rule.report().budget.shortcuts_by_kind["stand-in"] > size / 8
    return count


@pytest.mark.parametrize("turn", TURNS)
def test_the_budget_holds(turn):
    assert violations(turn, seeds=1, size=800) == 0


@pytest.mark.slow
@pytest.mark.parametrize("turn", TURNS)
def test_it_fails_no_more_often_than_the_confidence_allows(turn):
    assert violations(turn, seeds=20, size=1000) <= 1


@pytest.mark.parametrize("turn", TURNS)
def test_it_fails_when_audits_are_off(turn, monkeypatch):
    monkeypatch.setattr(Ledger, "_coin", lambda _: 1.0)
    assert violations(turn, seeds=1, size=800) == 1
