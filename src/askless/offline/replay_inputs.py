"""Items for a replay, from whatever `plan` can take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from askless.errors import InputError
from askless.files.offline.logs import read_fields
from askless.files.offline.traces import read_trace
from askless.logic.outcomes import TRUE
from askless.offline.plan_inputs import independent_oracle, logged, priced
from askless.planning.inputs.blanks import fill_blanks
from askless.planning.inputs.trace import Trace
from askless.stats.evidence import apportion

_SIMULATED_ITEMS = 10_000


def trace_to_replay(
    rule: str, costs: Path | None, log: Path | None, features: Sequence[str] = ()
) -> tuple[Trace, str | None]:
    """A trace of whole items and, if they had to be simulated, a sentence that says so."""
    if costs is None and log is None:
        return _whole(read_trace(Path(rule), features))
    priced_rule, rates = priced(rule, costs)
    names = priced_rule.formula.names
    if log is not None:
        fields = read_fields(log, names, features) if features else {}
        return _whole(replace(logged(priced_rule, log), fields=fields))
    if not rates or features:
        raise InputError('A replay needs items. Give --log, or a column "probability" in --costs.')
    independent_oracle(priced_rule, rates)  # which refuses a check that has none
    draws = np.random.default_rng(0).random((_SIMULATED_ITEMS, len(names)))
    table = (draws < [rates[name] for name in names]).astype(np.uint8) * np.uint8(TRUE)
    note = "The items are simulated from the probabilities, with the checks taken as independent."
    return Trace(priced_rule, table), note


def _whole(trace: Trace) -> tuple[Trace, str | None]:
    if trace.fields or not (trace.blanks or trace.weights is not None):
        return trace, None
    items = len(trace.table)
    if trace.weights is not None:
        items = max(items, min(round(trace.weights.sum()), 10 * _SIMULATED_ITEMS), 1000)
    if trace.blanks:
        table = fill_blanks(trace).table
        note = f"The log has {trace.blanks:,} blanks, so items are simulated from a model of it."
    else:
        assert trace.weights is not None
        table = np.repeat(trace.table, apportion(trace.weights, items), axis=0)
        note = "The rows are repeated in proportion to their weights, and shuffled."
    return Trace(trace.rule, np.random.default_rng(0).permutation(table)[:items]), note
