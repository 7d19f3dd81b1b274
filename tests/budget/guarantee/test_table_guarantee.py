"""A whole table's guarantee, by simulation: on the auditor alone, and then through a rule."""

import math

import numpy as np
import pytest

import askless
from askless.budget.guarantee.table_ledger import TableLedger
from askless.budget.guarantee.terms import Budget
from askless.budget.table_auditor import TableAuditor
from askless.budget.table_plan import LAMBDAS, Proposals, _tables
from tests.stand_ins.judged import judged, label, records

LIMITS = [{"max_error": 0.05}, {"min_recall": 0.9}, {"min_precision": 0.9}]


def breaks(limit, answers, exact):
    answers, exact = np.array(answers), np.array(exact)
    found = (answers & exact).sum()
    return (
        (answers != exact).mean() > limit.get("max_error", 1)
        or found < limit.get("min_recall", 0) * exact.sum()
        or found < limit.get("min_precision", 0) * answers.sum()
    )


class Overconfident:
    """A table whose proposals are wrong far more often than their risks say."""

    labels = unknown = 0

    def __init__(self, draw, wrong, size=1000):
        self.exact, self.bought = draw.random(size) < 0.5, np.zeros(size, bool)
        self.answers = self.exact ^ (draw.random(size) < wrong)
        self._draw = draw

    def proposals(self, items=None):
        items = np.flatnonzero(~self.bought) if items is None else items
        return Proposals(items, self.answers[items], np.full(len(items), 0.01), np.ones(len(items)))

    def agrees(self, proposals):
        return proposals.answers == self.exact[proposals.items]

    def position(self):
        return self.bought.sum(), self.exact[self.bought].sum(), math.inf

    def decide(self, budget):
        auditor = TableAuditor(budget, self, self._draw, 48)
        for items, _ in auditor.audit_rounds(lambda items: None):
            self.bought[items] = True
        self.bought[np.setdiff1d(np.arange(len(self.exact)), auditor.ledger.shortcuts)] = True
        auditor.settle()
        answers, shortcuts = self.exact.copy(), auditor.ledger.shortcuts
        answers[shortcuts] = self.answers[shortcuts]
        return answers


def overconfident_breaks(limit, seed):
    table = Overconfident(np.random.default_rng(seed), wrong=0.07 if "max_error" in limit else 0.14)
    return breaks(limit, table.decide(Budget(**limit)), table.exact)


def turn_audits_off(monkeypatch):
    monkeypatch.setattr(TableLedger, "_toss_coins", lambda _, rates: np.zeros(len(rates), bool))


@pytest.mark.parametrize("limit", LIMITS, ids=str)
@pytest.mark.parametrize("runs", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_overconfident_proposals_seldom_break_a_limit(limit, runs):
    assert sum(overconfident_breaks(limit, seed) for seed in range(runs)) <= 0.05 * runs


@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_without_audits_they_break_it(limit, monkeypatch):
    turn_audits_off(monkeypatch)
    assert sum(overconfident_breaks(limit, seed) for seed in range(3)) >= 2


def test_the_ledger_fails_within_its_risk_where_every_proposal_is_wrong():
    """It keeps the prefix that flatters it most, so this is as near to the bound as it gets."""
    coins, size, failures = np.random.default_rng(0), 400, 0
    wrong = Proposals(np.arange(size), np.ones(size, bool), np.ones(size), np.ones(size))
    for _ in range(500):
        ledger = TableLedger(Budget(max_error=0.05, confidence=0.8), coins)
        ledger.toss(wrong, np.full(size, 0.3), lambda_index=6)
        ledger.keep_what_fits(1000, 500, final=False)
        failures += len(ledger.shortcuts) > 50
    assert 0 < failures <= 100


def test_no_planned_rate_is_too_low_for_its_lambda():
    assert ((1 - _tables().rates) * np.exp(LAMBDAS)[:, None, None] < 1).all()


def misleading(seed):
    """One item in eight has the features of the other answer."""
    return [
        each | {"label": each["label"] ^ (each["noise"] < 0.125)} for each in records(800, seed)
    ]


def duplicates(seed):
    return misleading(seed)[:40] * 20


def rare_positives(seed):
    """They look like all the rest."""
    return [each | {"label": each["noise"] < 0.01} for each in records(800, seed)]


def rule_breaks(table, limit, seed, **options):
    items = table(seed)
    answers = judged(seed=seed, **{"max_error": None} | limit | options).map(items, whole=True)
    return breaks(limit, list(answers), [*map(label, items)])


@pytest.mark.slow
@pytest.mark.parametrize("table", [misleading, duplicates, rare_positives])
@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_a_rule_keeps_its_limit_on_a_hard_table(table, limit):
    assert not any(rule_breaks(table, limit, seed) for seed in range(2))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_it_holds_again_with_the_same_seed_and_cache(seed, tmp_path):
    for _ in range(2):
        assert not rule_breaks(misleading, {"max_error": 0.1}, seed, cache=tmp_path / "paid.db")


@pytest.mark.parametrize("whole", [True, False])
def test_max_error_alone_does_not_give_up_a_rare_answer(whole):
    items = [each | {"label": each["noise"] < 0.02} for each in records(1500)]
    matches = sum(map(label, items))

    def found(**options):
        return len(list(judged(max_error=0.1, **options).filter(items, whole=whole)))

    assert found(min_recall=0) < matches / 2 <= found()


@pytest.mark.parametrize("whole", [True, False])
def test_unknown_answers_do_not_pass_for_the_rarer_one(whole):
    def exact(n):
        return askless.UNKNOWN if n % 5 < 2 else n % 97 != 3

    known = askless.check(lambda n: n % 5 >= 2 or askless.UNKNOWN, name="known", cost=0)
    judge = askless.check(exact, cost=1, when=known)
    rule = askless.Rule(judge, features=lambda n: n % 5, max_error=0.1, seed=0)
    answers, false = (
        list(rule.map(range(3000), whole=whole)),
        [exact(n) is False for n in range(3000)],
    )
    assert answers.count(False) >= sum(false) / 2
