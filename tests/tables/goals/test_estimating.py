"""`estimate`, against the run that follows it."""

import pytest

import askless
from tests.stand_ins.judged import calls, judge, judged, label, records

ITEMS = [each | {"score": each["score"] + 9 * each["noise"]} for each in records(4000)]


def metered(**options):
    paid = []
    return judged(check=judge(lambda r: paid.append(r["id"]) or r["label"]), **options), paid


@pytest.mark.parametrize("has_cache", [True, False])
def test_the_run_reuses_the_pilot_and_costs_about_what_was_foretold(has_cache, tmp_path):
    rule, paid = metered(max_error=0.05, cache=tmp_path / "paid.db" if has_cache else None)
    forecast = rule.estimate(ITEMS)
    assert 0 < forecast.pilot_calls == len(paid) <= 400
    list(rule.map(ITEMS, whole=True))
    assert len(set(paid)) == len(paid) == calls(rule)
    assert forecast.low <= len(paid) <= forecast.high
    assert forecast.cost == pytest.approx(forecast.calls, rel=0.01)
    assert rule.report().items == len(ITEMS)
    assert rule.report().estimated_written_cost == pytest.approx(len(ITEMS), rel=0.01)


def test_with_no_budget_it_foretells_everything_and_a_stream_reuses_the_pilot():
    rule, paid = metered(max_error=None)
    forecast = rule.estimate(ITEMS[:1000])
    assert forecast.calls == forecast.low == 1000 > forecast.options[-1].calls
    assert list(rule.map(ITEMS[:1000])) == [*map(label, ITEMS[:1000])]
    assert len(paid) == 1000


def test_it_shows_both_answers_and_draws_a_picture():
    forecast = judged("title").estimate(ITEMS[:500])
    assert all(
        ("search" in item or "rank" in item or "index" in item) == answer
        for item, answer in forecast.examples
    )
    assert {answer for _, answer in forecast.examples} == {False, True}
    assert len(forecast.figure().axes[0].patches) == len(forecast.options)


@pytest.mark.parametrize(("size", "cap", "most"), [(4000, 100, 20), (30, None, 8)])
def test_the_pilot_is_small_under_a_cap_or_on_a_small_table(size, cap, most):
    assert 0 < judged(max_spend=cap).estimate(ITEMS[:size]).pilot_calls <= most


def test_it_does_not_pay_to_screen_the_whole_table():
    cheap = askless.check(lambda record: record["noise"] < 0.5, name="cheap", cost=0.05)
    forecast = (rule := judged(check=cheap & judge())).estimate(ITEMS)
    assert rule.report().spent < 300
    assert forecast.options[0].cost == pytest.approx(4000 * (0.05 + 0.5), rel=0.2)
