"""Reruns, stops and added rows, against a count of calls from outside."""

from types import SimpleNamespace

import pandas as pd
import pytest

import askless
from askless.store.results import Store
from tests.stand_ins.judged import judge, judged, label, mistakes, records

ITEMS = [each | {"score": each["score"] + 6 * each["noise"]} for each in records(2400)]
OLD, NEW = ITEMS[:1600], ITEMS[1600:]
LEAST_NOISE = 0.05


class Meter:
    """A judge that lists what it was paid for, and raises once after so many calls."""

    def __init__(self, path):
        self.path, self.paid, self.mishaps = path, [], {}

    def ask(self, record):
        if mishap := self.mishaps.pop(len(self.paid), None):
            raise mishap
        self.paid.append(record["id"])
        return record["label"]

    def rule(self, first=None, **options):
        check = judge(lambda record: self.ask(record), harmless_edit="self")
        options = {"cache": self.path, "max_error": 0.05} | options
        return judged(check=check if first is None else first & check, **options)

    def run(self, items=OLD, rule=None, **options):
        """The answers, and how many calls they took."""
        before = len(self.paid)
        answers = list((rule or self.rule(**options)).map(items, whole=True))
        assert len(set(self.paid)) == len(self.paid)
        return answers, len(self.paid) - before


@pytest.fixture
def meter(tmp_path):
    return Meter(tmp_path / "paid.db")


@pytest.fixture(scope="module")
def unstopped():
    return Meter(None).run()


@pytest.mark.parametrize("limits", [{}, {"max_error": None, "min_recall": 0.9}], ids=str)
def test_a_rerun_is_free_and_identical_in_any_order(meter, limits):
    first, again = (meter.rule(seed=None, **limits) for _ in range(2))
    decisions = list(first.decisions(OLD, whole=True))
    paid, repeated = len(meter.paid), list(again.decisions(OLD[::-1], whole=True))[::-1]
    assert len(meter.paid) == paid < 0.7 * len(OLD)
    for name in ("value", "exact", "chance"):
        assert [getattr(each, name) for each in repeated] == [getattr(e, name) for e in decisions]
    for name in ("shortcuts", "mistakes_bound"):
        assert getattr(again.report().budget, name) == getattr(first.report().budget, name) > 0


def test_a_rerun_buys_no_features(meter):
    score = askless.resource(lambda record: record["score"], name="score", cost=0.01, cache=False)
    meter.run(features=score)
    meter.run(rule=(again := meter.rule(features=score)))
    assert again.report().resources["score"].fetched == 0


def test_a_looser_limit_is_free_and_a_tighter_one_reuses_what_was_bought(meter):
    answers, _ = meter.run()
    assert meter.run(max_error=0.1) == (answers, 0)
    tighter, calls = meter.run(max_error=0.01)
    assert sum(mistakes(tighter, OLD)) <= 16
    assert 0 < calls < Meter(None).run(max_error=0.01)[1]
    assert meter.run(max_error=0.01) == (tighter, 0)
    assert meter.run(max_error=0.01, confidence=0.9999)[1] > 0


@pytest.mark.parametrize("items", [ITEMS, NEW], ids=["added", "alone"])
def test_new_rows_cost_only_themselves(meter, items):
    old, paid = meter.run()
    answers, _ = meter.run(items, rule := meter.rule())
    assert min(meter.paid[paid:]) >= len(OLD)
    assert sum(mistakes(answers[-len(NEW) :], NEW)) <= 0.05 * len(NEW)
    if items is ITEMS:
        assert answers[: len(OLD)] == old
        assert rule.report().budget.streams == 2
    assert meter.run(ITEMS) == (old + answers[-len(NEW) :], 0)


def test_new_rows_start_from_the_trained_model(meter):
    def words(size, start):
        numbers = range(start, start + size)
        return [{"id": n, "label": n % 300 % 7 < 3, "word": f"w{n % 300}x"} for n in numbers]

    meter.run(words(3000, 0), features="word")
    warm = meter.run(words(600, 3000), features="word")[1]
    assert warm < 0.6 * Meter(None).run(words(600, 3000), features="word")[1]


def test_new_copies_of_a_wrong_shortcut_are_new_items(meter):
    old, _ = meter.run()
    wrong = OLD[mistakes(old, OLD).index(True)]
    items = OLD + [wrong] * 500
    assert sum(mistakes(meter.run(items)[0], items)) == sum(mistakes(old, OLD)) - 1


def test_a_few_old_rows_alone_do_not_keep_their_mistakes(meter):
    old, _ = meter.run()
    wrong = [item for item, is_wrong in zip(OLD, mistakes(old, OLD), strict=True) if is_wrong]
    assert meter.run(wrong) == ([*map(label, wrong)], len(wrong))


def test_an_edit_to_a_free_check_voids_the_shortcuts(meter, monkeypatch):
    loud = askless.check(lambda record: record["noise"] > LEAST_NOISE, name="loud", cost=0)
    meter.run(first=loud)
    assert meter.run(first=loud)[1] == 0
    monkeypatch.setitem(globals(), "LEAST_NOISE", 0.04)
    assert meter.run(first=loud)[1] > 50


def test_dropping_results_drops_the_shortcuts(meter):
    meter.run()
    Store(meter.path).drop("judge")
    assert not Store(meter.path).tables


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_stopped_table_ends_as_an_unstopped_one(meter, unstopped, share, has_cache):
    meter.path = meter.path if has_cache else None
    meter.mishaps[int(share * unstopped[1])] = KeyboardInterrupt
    rule = meter.rule()
    with pytest.raises(KeyboardInterrupt):
        meter.run(rule=rule)
    answers, _ = meter.run(rule=meter.rule(seed=None) if has_cache else rule)
    assert (answers, len(meter.paid)) == unstopped


def test_a_capped_table_goes_on_where_it_was(meter, unstopped):
    with pytest.raises(askless.SpendingCapError):
        meter.run(max_spend=unstopped[1] // 3)
    assert (meter.run()[0], len(meter.paid)) == unstopped


def test_a_cap_that_falls_a_little_short_decides_most_rows(meter):
    items = [each | {"score": each["score"] + 9 * each["noise"]} for each in records(4000)]
    answers, cap = [], 0.9 * Meter(None).run(items, seed=1)[1]
    with pytest.raises(askless.SpendingCapError):
        answers.extend(meter.rule(max_spend=cap, seed=1).map(items, whole=True))
    assert len(answers) - answers.count(None) > 0.7 * len(items)
    finished, _ = meter.run(items)
    assert sum(a not in (None, b) for a, b in zip(answers, finished, strict=False)) == 0


@pytest.mark.parametrize("has_cache", [True, False])
def test_after_one_failure_a_frame_costs_one_more_call(meter, has_cache):
    meter.path, meter.mishaps[100] = meter.path if has_cache else None, TimeoutError
    rule, frame = meter.rule(), pd.DataFrame(OLD)
    with pytest.raises(TimeoutError):
        rule.filter(frame, whole=True)
    paid = len(meter.paid)
    assert sum(mistakes(rule.mask(frame, whole=True), OLD)) <= 80
    assert len(meter.paid) == paid + 1


def test_results_in_memory_do_not_outlive_an_edit(monkeypatch):
    def loud(record):
        return record["noise"] > LEAST_NOISE / (record["id"] or LEAST_NOISE - 0.05)

    rule, items = judged(check=judge(loud), max_error=0.001), OLD[:50]
    with pytest.raises(ZeroDivisionError):
        list(rule.map(items, whole=True))
    monkeypatch.setitem(globals(), "LEAST_NOISE", 1000)
    assert list(rule.map(items, whole=True)) == [*map(loud, items)]


def test_an_old_part_brings_in_no_kind_of_mistake_that_has_no_limit(meter):
    meter.run()
    answers, _ = meter.run(max_error=None, min_recall=0.5)
    assert all(item["label"] for item, answer in zip(OLD, answers, strict=True) if answer)
    assert meter.run([]) == ([], 0)


def test_a_cheap_check_that_is_not_cached_does_not_cost_a_rerun_its_answers(meter):
    loud = askless.check(lambda r: r["noise"] > 0.3, name="loud", cost=0.001, cache=False)
    answers, _ = meter.run(first=loud)
    assert meter.run(first=loud) == (answers, 0)


def test_objects_that_were_changed_in_place_are_asked_again():
    items = [SimpleNamespace(id=n, label=False) for n in range(40)]
    rule = judged(None, judge(lambda item: 1 / item.id and item.label), on_error="unknown")
    list(rule.map(items, whole=True))
    for item in items:
        item.label = True
    assert list(rule.map(items, whole=True)) == [None] + [True] * 39
