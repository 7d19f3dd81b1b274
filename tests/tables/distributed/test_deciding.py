"""A dataset on workers, both where it is all in the sample and where most of it is in blocks."""

import random
import re
from collections import Counter

import numpy as np
import pytest

import askless
from askless import Labeller, Rule
from askless.budget.guarantee.table_ledger import TableLedger
from askless.store.journal import Journal
from tests.stand_ins.judged import calls, judge, judged, label, mistakes, records
from tests.support import Failure, Scenario, expected
from tests.tables.distributed.crews import decided
from tests.tables.test_guarantee import BOTH, LIMITS, breaks

SAMPLES = pytest.mark.parametrize("sample", [500, 10_000])


def noted(asked, function=label):
    return judge(lambda record: asked.append(record["id"]) or function(record))


def noisy(size, seed=0):
    return [
        each | {"label": each["label"] ^ (each["noise"] < 0.09)} for each in records(size, seed)
    ]


@SAMPLES
@pytest.mark.parametrize("features", ["title", "score", lambda record: record["score"]])
def test_the_report_agrees_with_an_outside_count(sample, features):
    items, asked = records(3000), []
    rule = judged(features, noted(asked), max_error=0.05, confidence=0.999)
    answers, report = decided(rule, items, sample=sample), rule.report()
    assert len(set(asked)) == len(asked) == calls(rule) == round(report.spent) < 1000
    assert (report.items, report.answers["true"]) == (3000, sum(answers))
    assert report.budget.shortcuts == 3000 - len(asked)
    assert sum(mistakes(answers, items)) <= report.budget.mistakes_bound <= 150
    assert all(answers[at] == items[at]["label"] for at in asked)


@pytest.mark.parametrize("seed", range(6))
def test_any_rule_gives_the_reference_evaluators_answers_unless_it_may_err(seed):
    scenario = Scenario(seed)
    items, rule = scenario.items(150), Rule(scenario.expression, max_error=0.01, on_error="unknown")
    for item in items:
        item.script.update({at: 1 for at, e in item.script.items() if isinstance(e, re.Match)})
    right = [expected(scenario.expression, item) for item in items]
    answers = decided(rule, items, sample=40, block=60)
    assert answers == [None if isinstance(each, Failure) else each for each in right]
    assert rule.report().items == 150


@SAMPLES
def test_cheap_checks_run_once_and_first_though_their_values_cannot_be_sent(sample):
    items, asked, screened = records(3000), [], []
    short = askless.check(
        lambda each: screened.append(each["id"]) or re.search("new|fast|with", each["title"]),
        name="short",
        cost=0.001,
    )
    rule = judged("title", noted(asked) & short)
    answers = decided(rule, items, sample=sample)
    assert sorted(screened) == [*range(3000)]
    assert len(set(asked)) == len(asked) < 600
    assert sum(mistakes(answers, items, lambda each: bool(short(each)) and label(each))) <= 300


def test_without_features_a_check_that_seldom_matters_is_skipped_in_the_blocks():
    items = records(6000)
    dear = askless.check(lambda each: each["noise"] < 0.995, name="judge", cost=100)
    rule = Rule(askless.check(label, cost=1) & dear, max_error=0.05, seed=0)
    decided(rule, items, sample=500)
    assert calls(rule) < 600


@SAMPLES
@pytest.mark.parametrize("features", ["title", []])
def test_labels(sample, features):
    def topic(record):
        return record["title"].split()[-1] if features else "rare" * (record["noise"] < 0.01)

    items = records(3000)
    labeller = Labeller(topic, features=features, max_error=0.05, confidence=0.999, seed=0)
    labels, report = decided(labeller, items, sample=sample), labeller.report()
    assert sum(mistakes(labels, items, topic)) <= report.budget.mistakes_bound <= 150
    assert report.checks["topic"].asked < 1000
    assert {each.label: each.count for each in report.labels} == Counter(labels)


def test_a_protected_label_is_never_guessed_and_scores_have_their_tolerance():
    def score(record):
        return round(record["score"])

    items, asked = records(3000), set()
    ask = askless.resource(lambda each: asked.add(each["id"]) or score(each), name="s", cost=1)
    options = {"max_error": 0.05, "tolerance": 1, "min_recall": {3: 0.9}, "seed": 0}
    labels = decided(Labeller(ask, features="score", **options), items, sample=600)
    threes = {at for at, each in enumerate(labels) if each == 3}
    assert threes <= asked
    assert len(threes) >= 0.9 * sum(score(each) == 3 for each in items)
    assert sum(abs(a - score(b)) > 1 for a, b in zip(labels, items, strict=True)) <= 150
    assert len(asked) < 2000


def test_with_no_budget_every_label_is_exact():
    items = records(900)
    labels = decided(Labeller(lambda each: each["title"][0]), items, sample=100, block=300)
    assert labels == [each["title"][0] for each in items]


@SAMPLES
def test_a_lost_task_tosses_the_same_coins_and_pays_nothing_twice(sample, tmp_path):
    items, results = noisy(2500), []
    for name, dies in ("calm", lambda task: False), ("deaths", lambda task: task % 4 == 1):
        rule = judged(check=noted(asked := []))
        journal = Journal(tmp_path / name)
        answers = decided(rule, items, sample=sample, dies=dies, journal=journal)
        rule_spent = sum(row.money for row in journal.spending(journal.account))
        results.append((answers, sorted(asked), calls(rule), rule_spent))
    assert results[0] == results[1]
    assert len(set(asked)) == len(asked)


@SAMPLES
@pytest.mark.parametrize("cap", [40, 700, 1500])
@pytest.mark.parametrize("deaths", [(), (3, 9, 20, 31)])
def test_the_cap_is_hard_and_the_limit_holds_for_what_is_decided(sample, cap, deaths):
    items, asked = noisy(2500), []
    options = {"max_error": 0.04, "max_spend": cap, "on_cap": "unknown", "confidence": 0.999}
    rule = judged(check=noted(asked), **options)
    with pytest.warns(askless.SpendingCapWarning):
        answers = decided(rule, items, sample=sample, dies=deaths.__contains__)
    given = [
        each != label(item) for each, item in zip(answers, items, strict=True) if each is not None
    ]
    assert (0 if deaths else cap - 5) <= len(asked) <= cap
    assert sum(given) <= 0.04 * len(given)
    assert (rule.report().items, rule.report().undecided) == (2500, answers.count(None))


@SAMPLES
def test_a_cap_with_little_to_spare_leaves_nothing_undecided(sample):
    items, rule = noisy(2500), judged(max_error=0.001, max_spend=2510)
    assert decided(rule, items, sample=sample, workers=5) == [*map(label, items)]


def test_paid_features_are_bought_once_though_a_loan_runs_out_in_a_block():
    items, described = records(4000), []

    def score(record):
        described.append(record["id"])
        askless.charge(0.005 if record["id"] < 3600 else 0.05)
        return record["score"]

    rule = judged(askless.resource(score), max_spend=5000)
    decided(rule, items, sample=600, block=400)
    assert len(described) == len(set(described)) == 4000
    assert calls(rule) < 500


@SAMPLES
def test_a_failure_is_raised_as_itself_or_gives_an_unknown_answer(sample):
    items, fragile = records(1500), judge(lambda each: 1 / (each["id"] != 777) and label(each))
    with pytest.raises(ZeroDivisionError, match='check "judge"'):
        decided(judged(check=fragile, max_error=0.001), items, sample=sample)
    rule = judged(check=fragile, max_error=0.001, on_error="unknown")
    answers = decided(rule, items, sample=sample)
    assert answers == [None if each["id"] == 777 else label(each) for each in items]


@SAMPLES
def test_free_text_is_refused_early(sample):
    asked = []
    labeller = Labeller(lambda each: asked.append(1) or f"It is about {each['id']} " * 3)
    with pytest.raises(askless.InputError, match="free text"):
        decided(labeller, records(3000), sample=sample)
    assert len(asked) < 100


@SAMPLES
def test_a_cache_spares_a_second_run_what_the_first_bought(sample, tmp_path):
    items, asked = noisy(2500), []
    for _ in range(2):
        decided(judged(check=noted(asked), cache=tmp_path / "paid.db"), items, sample=sample)
    assert len(set(asked)) == len(asked)


def test_a_block_that_buys_nothing_still_knows_the_label_that_it_is_given():
    def kind(record):
        return "rare" if record["noise"] < 0.005 else "usual"

    items, labeller = records(6000), Labeller(kind, features=[], max_error=0.1, seed=0)
    assert {*decided(labeller, items, sample=600, block=60)} <= {"rare", "usual"}


@pytest.mark.parametrize("on_cap", ["raise", "unknown"])
@pytest.mark.filterwarnings("ignore::askless.SpendingCapWarning")
def test_features_that_the_cap_cannot_pay_for_end_the_job_or_leave_some_for_audits(on_cap):
    score = askless.resource(lambda each: each["score"], name="score", cost=0.05)
    rule = judged(score, max_spend=320, on_cap=on_cap)
    answers = decided(rule, records(8000), sample=1000, block=400)
    assert rule.report().spent <= 320
    assert on_cap == "raise" or 8000 - answers.count(None) > 1000


def test_a_cap_that_is_to_be_made_the_most_of_decides_more_than_it_could_buy():
    rule = judged(max_error=0.03, max_spend=220, on_cap="unknown")
    with pytest.warns(askless.SpendingCapWarning):
        answers = decided(rule, records(6000), sample=1000)
    assert 6000 - answers.count(None) > 350


def test_with_a_seed_and_a_cache_a_second_run_has_new_coins(tmp_path, monkeypatch):
    seeds, toss, runs = [], TableLedger._toss, []
    monkeypatch.setattr(
        TableLedger, "_toss", lambda _, seed, n: seeds.append(seed) or toss(seed, n)
    )
    for _ in range(2):
        decided(judged(cache=tmp_path / "paid.db"), records(2000), sample=300)
        runs.append({*seeds})
        seeds.clear()
    assert runs[0].isdisjoint(runs[1])


def test_a_paid_resource_is_kept_beside_a_value_that_cannot_be_sent():
    items, fetched = records(2000), []
    page = askless.resource(lambda e: fetched.append(e["id"]) or e["title"], name="page", cost=0.01)
    plain = askless.check(lambda _, page: re.search("a", page), name="plain", needs=[page], cost=0)
    rule = judged("title", plain & judge(lambda each, page: label(each), needs=[page]))
    decided(rule, items, sample=500)
    assert sorted(fetched) == [*range(2000)]


def test_identical_rows_are_bought_once_in_a_block():
    items, asked = records(10) * 200, []
    answers = decided(judged(check=noted(asked), max_error=0.001), items, sample=200, block=1000)
    assert (answers, len(asked)) == ([*map(label, items)], 30)


def hidden_mistakes(seed):
    """They lie in one block, so that a sample of the others would never find them."""
    draw = random.Random(seed)
    flips = [at >= 1600 and draw.random() < 0.5 for at in range(2400)]
    return [e | {"label": e["label"] ^ flip} for e, flip in zip(records(2400), flips, strict=True)]


def share_broken(limit, runs):
    def is_broken(seed):
        items = hidden_mistakes(seed)
        rule = judged(seed=seed, **{"max_error": None, "confidence": 0.8} | limit)
        return breaks(limit, decided(rule, items, sample=200, block=800), [*map(label, items)])

    return np.mean([*map(is_broken, range(runs))])


@pytest.mark.slow
@pytest.mark.parametrize("limit", [*LIMITS, BOTH], ids=str)
def test_hidden_mistakes_seldom_break_a_limit(limit):
    assert share_broken(limit, 30) <= 0.2


def test_without_audits_they_break_it(monkeypatch):
    monkeypatch.setattr(TableLedger, "_toss", lambda _, seed, coins: np.ones(coins))
    assert share_broken(LIMITS[0], 3) == 1
