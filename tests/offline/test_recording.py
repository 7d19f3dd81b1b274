"""Recording a trace asks everything that guards allow, and nothing that they forbid."""

import pytest

import askless
from askless import InputError, SpendingCapError
from askless.logic.outcomes import FAILED, UNASKED, truth
from askless.offline.traces import record
from tests.executors import EXECUTORS
from tests.support import Failure, Item, Scenario, expected, result_of, scripted


def outcome(check, item):
    if check.when is not None and expected(check.when, item) is not True:
        assert check.name not in item.called
        return UNASKED
    try:
        return truth(result_of(check, item))
    except Failure:
        return FAILED


@pytest.mark.parametrize("seed", range(15))
def test_a_trace_holds_every_allowed_outcome(seed):
    scenario = Scenario(seed)
    items = scenario.items(15)
    trace, report = record(scenario.expression, items)
    assert trace.table.tolist() == [[outcome(c, item) for c in scenario.checks] for item in items]
    assert trace.blanks == 0
    assert report.spent == sum(map(scenario.bill, items))


def test_an_empty_sample_is_refused():
    with pytest.raises(InputError, match="no items"):
        record(Scenario(0).expression, [])


@pytest.mark.parametrize("executor", ["batches", "some-batches", "amap", "adecisions-batches"])
def test_batch_and_async_checks_record_the_same_outcomes(executor):
    for seed in range(4):
        scenario = Scenario(seed, shape=EXECUTORS[executor].shape)
        items = scenario.items(15)
        trace, report = record(scenario.expression, items)
        assert trace.table.tolist() == [[outcome(c, it) for c in scenario.checks] for it in items]
        assert report.spent == sum(map(scenario.bill, items))


def test_batch_checks_are_recorded_in_real_batches():
    sizes = []
    record(askless.check(lambda items: sizes.append(len(items)) or items, batch=8), range(80))
    assert sizes == [8] * 10


@pytest.mark.parametrize("executor", ["map", "batches", "amap"])
def test_recording_stops_aloud_at_the_cap_even_where_the_answer_is_settled(executor):
    a, b = (EXECUTORS[executor].check(scripted(name), cost=1) for name in "ab")
    items = [Item(number, {"a": False, "b": True}) for number in range(10)]
    with pytest.raises(SpendingCapError, match="would pass max_spend=19"):
        record(a & b, items, max_spend=19)
    assert sum(len(item.calls) for item in items) <= 19
    assert record(a & b, items, max_spend=20)[0].blanks == 0


def test_a_batch_checks_recorded_cost_leaves_out_the_loading_of_its_model(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("askless.runtime.calls.invoke.perf_counter", lambda: clock[0])

    def model(items):
        clock[0] += len(items) + (0 if clock[0] else 400)
        return items

    trace, _ = record(askless.check(model, batch=8), range(80))
    assert trace.rule.costs.prices[0] == pytest.approx(1)
