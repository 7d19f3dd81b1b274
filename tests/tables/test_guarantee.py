"""A whole table's guarantee, by simulation: on the auditor alone, and then through a rule."""

import numpy as np
import pytest

import askless
from askless.budget.guarantee.table_ledger import TableLedger
from askless.budget.guarantee.table_limits import RuleLimits
from askless.budget.guarantee.terms import Budget
from askless.tables.goals.auditing import Frozen, TableAuditor
from askless.tables.learning.planning import plan_table
from askless.tables.table import Status, Table
from tests.stand_ins.judged import judged, label, records

LIMITS = [{"max_error": 0.05}, {"min_recall": 0.9}, {"min_precision": 0.9}]
BOTH = {"min_recall": 0.9, "min_precision": 0.9}
RISK = 0.2


def breaks(limit, answers, exact):
    answers, exact = np.array(answers), np.array(exact)
    found = (answers & exact).sum()
    return (
        (answers != exact).mean() > limit.get("max_error", 1)
        or found < limit.get("min_recall", 0) * exact.sum()
        or found < limit.get("min_precision", 0) * answers.sum()
    )


class Misled:
    """Buys from a table whose mistakes lie among the rows that look safest."""

    concurrency, is_queued = 1, False

    def __init__(self, seed, limit, size=1000):
        draw, self.limits = np.random.default_rng(seed), RuleLimits(Budget(**limit, confidence=0.8))
        self.row_of_item = np.arange(size).repeat(1 + (draw.random(size) < 0.1) * 2)
        self.table = table = Table(self.row_of_item.astype(np.uint64), self.limits.watched)
        table.answers[:], table.savings[:] = draw.random(size) < 0.5, 1
        table.risks[:] = np.linspace(0, 0.04, size)
        table.chances[:, 0] = abs(table.answers - table.risks)
        wrong = 0.13 if "max_error" in limit else 0.3
        self.exact = table.answers ^ (draw.random(size) < wrong * (table.risks < 0.02))
        self._seed = seed

    def buy(self, rows):
        self.table.status[rows], self.table.answers[rows] = Status.EXACT, self.exact[rows]
        yield []

    def decide(self):
        table, rows = self.table, np.arange(len(self.table))
        plan = plan_table(table.proposals(rows), self.limits, table.tally(rows[:0]), 0)
        proposals = table.proposals(rows[~np.isin(table.answers, plan.withheld)])
        frozen = Frozen(proposals, plan.ladders(self.limits), self._seed + 10**6)
        list(TableAuditor(self, self.limits, frozen).run())
        return table.answers[self.row_of_item] == 1, self.exact[self.row_of_item] == 1


def share_broken(limit, runs):
    return np.mean([breaks(limit, *Misled(seed, limit).decide()) for seed in range(runs)])


@pytest.mark.parametrize("limit", [*LIMITS, BOTH], ids=str)
@pytest.mark.parametrize("runs", [40, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("is_queued", [False, True])
def test_hidden_mistakes_seldom_break_a_limit(limit, runs, is_queued, monkeypatch):
    monkeypatch.setattr(Misled, "is_queued", is_queued)
    assert share_broken(limit, runs) <= RISK


@pytest.mark.parametrize("limit", [*LIMITS, BOTH], ids=str)
def test_without_audits_they_break_it(limit, monkeypatch):
    monkeypatch.setattr(TableLedger, "_toss", lambda _, seed, coins: np.ones(coins))
    assert share_broken(limit, 10) > 3 * RISK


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
    assert sum(rule_breaks(table, limit, seed) for seed in range(20)) <= 3  # One is expected.


@pytest.mark.slow
def test_a_tighter_limit_holds_with_the_same_seed_and_cache(tmp_path):
    broken = 0
    for seed in range(20):
        rule_breaks(misleading, {"max_error": 0.2}, seed, cache=tmp_path / f"{seed}.db")
        broken += rule_breaks(misleading, {"max_error": 0.07}, seed, cache=tmp_path / f"{seed}.db")
    assert broken <= 3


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
