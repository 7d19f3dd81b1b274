"""Whole rules under a budget."""

import copy
import json
import pickle
from operator import itemgetter

import numpy as np
import pytest

import askless
from askless import InputError, Rule
from tests.budget.streams import DEAR, cheap_and_dear, exceeds, items_of, stream

PRICES = (("cheap", 1), ("dear", DEAR))


def run(rule, items):
    return np.array(list(rule.map(items)), bool), np.array([all(item) for item in items])


def calm(size, seed=0):
    return items_of(stream("shuffled", seed, size, rejected=0.01), seed)


@pytest.mark.parametrize("kind", ["shuffled", "sorted", "bursty", "ambush"])
def test_mistakes_stay_in_budget_at_every_prefix_and_cost_falls(kind):
    size = 40_000 if kind == "ambush" else 12_000
    rule = Rule(cheap_and_dear(), max_error=0.05, seed=1)
    answers, exact = run(rule, items_of(stream(kind, 1, size)))
    report = rule.report()
    assert not exceeds(answers != exact, 0.05)
    assert 0 < (answers != exact).sum() <= report.budget.mistakes_bound <= 0.05 * size
    assert report.spent < 0.7 * size * (1 + 0.6 * DEAR)


def test_it_falls_back_to_exact_when_the_stream_changes_and_resumes_afterwards():
    rule = Rule(cheap_and_dear(), max_error=0.05, seed=0)

    def shortcut_share(rejected):
        items = items_of(stream("shuffled", 0, 5000, rejected))
        return np.mean([not decision.exact for decision in rule.decisions(items)][-1000:])

    assert shortcut_share(rejected=0) > 0.5
    assert shortcut_share(rejected=0.5) < 0.2
    assert shortcut_share(rejected=0) > 0.5


def test_a_shortcut_is_marked_and_reported():
    rule = Rule(cheap_and_dear(), max_error=0.05, seed=0)
    decisions = list(rule.decisions(calm(4000)))
    shortcuts = [decision for decision in decisions if not decision.exact]
    report = rule.report()
    assert {(d.value, d.asked) for d in shortcuts} == {(True, ("cheap",))}
    assert all(d.value == all(d.item) for d in decisions if d.exact)
    assert report.budget.shortcuts == len(shortcuts)
    assert report.budget.skipping == ["dear"]
    assert report.spent == sum(decision.cost for decision in decisions)
    assert "are wrong, with 95% confidence" in str(report)


def test_an_exact_check_is_never_assumed_while_others_still_are():
    idle = askless.check(lambda item: True, name="idle", cost=DEAR)
    rule = Rule(cheap_and_dear(exact=True) & idle, max_error=0.05, seed=0)
    decisions = list(rule.decisions(calm(4000)))
    assert all(decision.value == all(decision.item) for decision in decisions)
    assert rule.report().budget.skipping == ["idle"]
    assert sum(not decision.exact for decision in decisions) > 1000


def test_a_nested_rule_skips_a_whole_resource_and_keeps_its_guards():
    def confirm(item, page):
        assert item[0], "the guard is false"
        return item[2]

    page = askless.resource(lambda item: None, name="page", cost=DEAR)
    a, b = (askless.check(lambda item, i=i: item[i], name="ab"[i], cost=1) for i in range(2))
    first = askless.check(confirm, name="first", cost=1, needs=[page], when=a)
    second = askless.check(lambda item, page: item[3], name="second", cost=1, needs=[page])
    rule = Rule(first | (b & second), max_error=0.05, seed=0)
    items = (np.random.default_rng(0).random((8000, 4)) < [0.4, 0.5, 0.995, 0.995]).tolist()
    wrong = [rule(item) != ((item[0] and item[2]) or (item[1] and item[3])) for item in items]
    report = rule.report()
    assert not exceeds(wrong, 0.05)
    assert report.resources["page"].fetched < 0.3 * 0.7 * len(items)
    assert not report.checks["first"].failed


def test_min_recall_protects_a_rare_answer_that_max_error_would_lose():
    hit = askless.check(lambda item: item[0], name="hit", cost=1)
    dear = askless.check(lambda item: item[1], name="dear", cost=DEAR)
    items = (np.random.default_rng(0).random((8000, 2)) < [0.01, 0.01]).tolist()
    exact = np.array([any(item) for item in items])

    def recalls(**budget):
        answers = np.array(list(Rule(hit | dear, seed=0, **budget).map(items)))
        return np.cumsum(answers & exact)[500:] / np.cumsum(exact)[500:]

    assert recalls(max_error=0.1, min_recall=0).min() < 0.7 < recalls(max_error=0.1).min()
    assert recalls(max_error=0.1, min_recall=0.9).min() >= 0.9


def test_precision_and_recall_hold_at_every_prefix():
    rule = Rule(cheap_and_dear(), min_precision=0.93, min_recall=0.95, seed=0)
    answers, exact = run(rule, items_of(stream("bursty", 3, 12_000)))
    right = np.cumsum(answers & exact)
    assert (right >= 0.93 * np.cumsum(answers)).all()
    assert (right >= 0.95 * np.cumsum(exact)).all()
    assert rule.report().budget.shortcuts > 2000


def test_a_seeded_run_is_reproducible():
    rules = [Rule(cheap_and_dear(), max_error=0.05, seed=7) for _ in range(2)]
    first, second = ([d.exact for d in rule.decisions(calm(3000))] for rule in rules)
    assert first == second
    assert not all(first)


@pytest.fixture(scope="module")
def seasoned():
    rule = Rule(cheap_and_dear(), max_error=0.05, seed=0)
    run(rule, calm(4000))
    return rule


def test_a_copy_or_a_load_starts_a_new_ledger(seasoned, tmp_path):
    seasoned.save(path := tmp_path / "state.json")
    others = [
        copy.copy(seasoned),
        pickle.loads(pickle.dumps(seasoned)),
        seasoned.replace().load(path),
        seasoned.replace(max_error=0.04).load(path),
        Rule(~seasoned.expression, max_error=0.05).load(path),
        Rule(cheap_and_dear(version=2), max_error=0.05).load(path),
    ]
    assert [(r.report().items, r.report().budget.answers) for r in others] == [(4000, 0)] * 6


@pytest.mark.parametrize(
    "options",
    [{"max_error": 2}, {"max_error": "2%"}, {"min_recall": -0.1}, {"confidence": 1}],
    ids=str,
)
def test_a_bad_limit_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Rule(cheap_and_dear(), **options)


@pytest.mark.parametrize("options", [{"max_error": 0}, {"min_precision": 1, "min_recall": 1}])
def test_a_limit_of_no_mistakes_makes_none(options):
    answers, exact = run(Rule(cheap_and_dear(), **options), calm(3000))
    assert (answers == exact).all()


@pytest.mark.parametrize("way", ["load", "state", "one rule"])
def test_an_easy_run_leaves_a_hard_one_no_allowance(way, tmp_path):
    cheap, dear = (askless.check(itemgetter(name), name=name, cost=cost) for name, cost in PRICES)
    state, hard = tmp_path / "state.json", items_of(stream("shuffled", 0, 400, rejected=0.5))
    rule = Rule(cheap & dear, max_error=0.05, seed=0)
    for items in (calm(6000), hard):
        rows = [{"n": n, "cheap": item[0], "dear": item[1]} for n, item in enumerate(items)]
        if way == "load":
            rule = rule.replace().load(state) if items is hard else rule
            kept = list(rule.filter(rows))
            rule.save(state)
        else:
            (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
            given = (rule.replace(), state) if way == "state" else (rule, None)
            askless.run(
                given[0], tmp_path / "in.jsonl", output=tmp_path / "k.jsonl", state=given[1]
            )
            kept = list(map(json.loads, (tmp_path / "k.jsonl").read_text().splitlines()))
        wrong = {row["n"] for row in kept} ^ {n for n, item in enumerate(items) if all(item)}
        assert len(wrong) <= 20 if items is hard else len(wrong) > 20
