"""Each class's probability, from the training rows that took the same way through the rule."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from askless.learn.rules.candidates import Floats, Indices
from askless.learn.rules.splits import Route

_BORROWED_ROWS = 4


class Branches:
    """A branch borrows a few rows' worth from all those with its answer, as it may have few.

    `mistakes[label, answer]` is the price of giving that answer to a row with that label.
    """

    def __init__(self, routes: Sequence[Route], labels: Indices, mistakes: Floats) -> None:
        by_answer = np.zeros_like(mistakes)
        by_branch: dict[tuple[int, tuple[bool, ...]], Floats]
        by_branch = defaultdict(lambda: np.zeros(len(mistakes)))
        for route, label in zip(routes, labels, strict=True):
            by_answer[route.answer, label] += 1
            by_branch[route.answer, route.branch][label] += 1
        overall = _shares(by_answer.sum(axis=0))
        self._by_answer = [_shares(counts + overall) for counts in by_answer]
        self._by_branch = {}
        for (answer, branch), counts in by_branch.items():
            shares = _shares(counts + _BORROWED_ROWS * self._by_answer[answer])
            # The search has judged a branch that contradicts its answer too small to believe.
            if (shares @ mistakes).argmin() == answer:
                self._by_branch[branch] = shares

    def probabilities(self, route: Route) -> Floats:
        return self._by_branch.get(route.branch, self._by_answer[route.answer])


def _shares(counts: Floats) -> Floats:
    return counts / float(counts.sum())
