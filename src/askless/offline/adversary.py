"""The adversary of Theorem 3.1: a stream on which a given strategy does badly."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from askless.api.inner import Inner
from askless.api.rule import Rule
from askless.api.strategies import Recipe
from askless.files.offline.traces import write_trace
from askless.logic.expression import Atom, any_of
from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE
from askless.offline.traces import runnable
from askless.options import whole
from askless.planning.costs import Costs, PricedRule
from askless.planning.inputs.trace import Trace


def adversary(
    strategy: str | Recipe,
    *,
    checks: int = 8,
    items: int = 1000,
    seed: int | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> Trace:
    """A trace on which a strategy pays at least checks/4 times what the best fixed order pays.

    The rule is `x1 or x2 or ...` at a cost of 1 each. On every item, the half of the checks that
    the strategy would ask last are true.

    Returns the trace.

    Args:
        strategy: Any strategy that its seed makes deterministic.
        checks: How many checks the rule has.
        items: How many items the trace has.
        seed: The strategy's seed, which a replay must repeat.
        folder: Where to write the trace too, for `askless replay`.

    >>> adversary("written", checks=4, items=2).table.astype(bool).tolist()
    [[False, False, True, True], [False, False, True, True]]
    """
    whole(checks, "checks", least=2)
    whole(items, "items")
    formula = Formula(any_of(Atom(f"x{number + 1}") for number in range(checks)))
    rule = PricedRule(formula, formula.names, Costs([1.0] * checks, [0] * checks))
    victim = Inner(Rule(runnable(rule), strategy=strategy, seed=seed))
    table = np.full((items, checks), TRUE, np.uint8)

    def worst_items() -> Iterator[bytes]:
        for row in table:
            row[victim.asked_while_false()[: checks - checks // 2]] = FALSE
            yield row.tobytes()

    # The stream is lazy, so each item is made after the strategy has learned from the last.
    deque(victim.rule.map(worst_items()), maxlen=0)
    trace = Trace(rule, table)
    if folder is not None:
        write_trace(Path(folder), trace)
    return trace
