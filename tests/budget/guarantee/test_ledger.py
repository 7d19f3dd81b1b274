"""The guarantee, for a caller who always wants a shortcut and learns nothing."""

from itertools import product

import numpy as np
import pytest

from askless.budget.guarantee.ledger import Ledger, coins_from
from askless.budget.guarantee.terms import Budget, Counts
from tests.budget.streams import exceeds, stream

KINDS = ["shuffled", "sorted", "bursty", "ambush"]
RUNS = 20


def mistakes_made(truths, seed, budget, in_flight=1):
    """Always propose true. Audits return only after a whole group has been tossed for."""
    ledger, wrong = Ledger(budget, coins_from(seed)), []
    for start in range(0, len(truths), in_flight):
        group = [(ledger.offer(True, 0.1), truth) for truth in truths[start : start + in_flight]]
        for ticket, truth in group:
            answer = truth
            if ticket and ticket.audited:
                ledger.resolve(ticket, truth)
            elif ticket and ledger.release(ticket):
                answer = True
            ledger.deliver(answer)
            wrong.append(answer != truth)
    assert ledger.totals.shortcuts > len(truths) / (1000 if budget.protects_rarer else 10)
    return wrong


def violations(kind, **options):
    budget = Budget(max_error=0.03, min_recall=0, confidence=0.9)
    runs = (stream(kind, seed, 8000, rejected=0.04).tolist() for seed in range(RUNS))
    return sum(
        exceeds(mistakes_made(truths, seed, budget, **options), 0.03)
        for seed, truths in enumerate(runs)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_violations_at_any_prefix_are_within_the_risk(kind):
    assert violations(kind) <= 0.1 * RUNS


def test_they_are_with_many_items_in_flight():
    assert violations("ambush", in_flight=1000) <= 0.1 * RUNS


@pytest.mark.parametrize("kind", ["sorted", "ambush"])
def test_the_same_simulation_fails_with_audits_switched_off(kind, monkeypatch):
    monkeypatch.setattr(Ledger, "_coin", lambda self: 1.0)
    assert violations(kind) == RUNS


def rarer_answer_lost(kind):
    """In how many runs some prefix has more mistakes than half of its rarer exact answers."""
    budget, runs = Budget(max_error=0.1, confidence=0.9), 0
    for seed in range(RUNS):
        truths = np.concatenate([[True, False] * 300, stream(kind, seed, 3000)])
        wrong = np.cumsum(mistakes_made(truths.tolist(), seed, budget))
        runs += any(wrong > np.minimum(np.cumsum(truths), np.cumsum(~truths)) / 2)
    return runs


def test_max_error_alone_holds_the_mistakes_to_half_of_the_rarer_answer(monkeypatch):
    assert rarer_answer_lost("ambush") + rarer_answer_lost("shuffled") <= 0.2 * RUNS
    monkeypatch.setattr(Ledger, "_coin", lambda self: 1.0)
    assert rarer_answer_lost("ambush") == RUNS


def test_the_floor_holds_whichever_shortcuts_are_the_wrong_ones():
    [term] = Budget(max_error=0.9).terms
    for true, guessed_true, false in product(range(13), range(13), (5, 40)):
        most = int(term.allowance(Counts(true + false, true, (false, min(guessed_true, true)))))
        for wrongly_true in range(min(most, guessed_true, true) + 1):
            truly_true = true - wrongly_true + (most - wrongly_true)
            assert most <= min(truly_true, true + false - truly_true) / 2


def funded(budget, answers=2000):
    ledger = Ledger(budget, coins_from(0))
    ledger.deliver(True, answers / 2)
    ledger.deliver(False, answers / 2)
    return ledger


def test_an_audit_in_flight_counts_against_later_shortcuts_until_it_returns():
    ledger = funded(Budget(max_error=0.05))
    tickets = [ledger.offer(True, 0.2) for _ in range(200)]
    last = [ticket for ticket in tickets if not ticket.audited][-1]
    assert not ledger.release(last)
    for ticket in tickets:
        ledger.resolve(ticket, True)
    assert ledger.release(last)


def test_an_audit_with_no_answer_is_a_catch():
    ledger = funded(Budget(max_error=0.05))
    audit = next(t for t in iter(lambda: ledger.offer(True, 0.2), None) if t.audited)
    ledger.resolve(audit, None)
    assert ledger.totals.catches == 1


def test_a_kind_of_mistake_that_no_limit_covers_is_never_made():
    assert funded(Budget(min_precision=0.9)).offer(False, 0.5) is None
    assert funded(Budget(min_precision=0.9)).offer(True, 0.5) is not None
    assert funded(Budget(min_recall=0.9)).offer(True, 0.5) is None


def test_coins_are_fair_and_unrelated_to_data_from_the_same_seed():
    ledger = funded(Budget(max_error=0.5))
    audited = np.array([ledger.offer(True, 0.5).audited for _ in range(4000)])
    data = np.random.default_rng(0).random(4000) < 0.5
    assert audited.mean() == pytest.approx(0.5, abs=0.03)
    assert (audited == data).mean() == pytest.approx(0.5, abs=0.03)
