"""Recording a trace asks everything that guards allow, and nothing that they forbid."""

import pytest

from askless import InputError
from askless.api.traces import record
from askless.logic.outcomes import FAILED, UNASKED, truth
from tests.support import Failure, Scenario, expected, result_of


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
