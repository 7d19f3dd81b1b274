"""Estimate the calls that the written order would have made on items run in another order."""

import math
from collections.abc import Sequence

import numpy as np

from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.plans import written
from askless.planning.problem import Problem
from askless.stats.evidence import Evidence
from askless.stats.mixture import Mixture
from askless.stats.sample import Floats


def written_calls(
    formula: Formula, needs: Sequence[int], evidence: Evidence, prior: Floats, known: int
) -> list[float]:
    """An estimate of the calls of each unit. It is exact if the items ran in written order.

    `known` is a mask of the checks whose outcomes the caller supplied.
    """
    checks, items = len(formula.checks), evidence.total
    if not (checks and items):
        return [0.0] * len(needs)
    # A whole number of copies of each item keeps the patterns' proportions exactly.
    rows = min(round(items) * math.ceil(1024 / items), 16_384, (1 << 22) // checks)
    sample = Mixture(*evidence.table(checks), prior).sample(rows, np.random.default_rng(0))
    due = [not known >> unit & 1 for unit in range(len(needs))]
    one_each = Costs([items * each for each in due], [needs[i] * due[i] for i in range(checks)])
    return Problem(formula, one_each, sample).spending(written(formula))
