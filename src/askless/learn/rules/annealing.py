"""Search for the best rule tree by simulated annealing over its shape, order and thresholds."""

from functools import partial
from random import Random

import numpy as np

from askless.learn.rules.objective import Objective
from askless.learn.rules.trees import (
    FALSE,
    HOLE,
    TRUE,
    Junction,
    Replacer,
    RuleTree,
    is_flat,
    join,
    size,
    slice_replacer,
    subtrees,
)

_ERROR_COST_FACTOR = 4
_COLUMNS_PER_STEP = 16
_TERM_LENGTHS = (1, 1, 1, 2, 2, 3, 3, 4)


def search(objective: Objective, max_checks: int, steps: int, random: Random) -> RuleTree:
    """Start several times, since early checks fix a rule's shape, and refine the best start."""
    constant = min(FALSE, TRUE, key=objective.score)
    if not objective.candidates.thresholds:
        return constant

    def anneal(objective: Objective, tree: RuleTree, steps: int, flat: bool = False) -> RuleTree:
        return _Annealing(objective, max_checks, random).run(tree, steps, flat)

    # Two starts cover one label with pure terms or clauses, by raising the other's error cost.
    brief = steps // 8
    starts = [
        anneal(objective.scaled(_ERROR_COST_FACTOR, 1), FALSE, brief, flat=True),
        anneal(objective.scaled(1, _ERROR_COST_FACTOR), TRUE, brief, flat=True),
        anneal(objective, constant, brief),
        anneal(objective, constant, brief),
    ]
    starts = [anneal(objective, start, brief // 4) for start in starts]
    return anneal(objective, min(starts, key=objective.score), steps - 5 * brief)


class _Annealing:
    def __init__(self, objective: Objective, max_checks: int, random: Random) -> None:
        self._objective, self._max_checks, self._random = objective, max_checks, random
        self._columns: list[int] = np.unique(objective.candidates.column).tolist()

    def run(self, tree: RuleTree, steps: int, flat: bool) -> RuleTree:
        """The best rule tree met in `steps` rounds of edits.

        A `flat` search adds terms to false, or clauses to true. It finds simple rules that an
        unrestricted search misses, because that patches each mistake locally.
        """
        is_or = tree == FALSE
        add = partial(self._append, is_or) if flat else self._add
        edits = (add, self._move, self._remove, self._replace, self._move, self._remove)
        best = tree
        lowest = score = self._objective.score(tree)
        for step in range(steps):
            temperature = 1 - step / steps
            for edit in edits:
                edited = edit(tree)
                if size(edited) > self._max_checks or (flat and not is_flat(edited, is_or)):
                    continue
                rescored = self._objective.score(edited)
                slack = temperature * score.penalty * self._random.expovariate(1)
                if rescored.total <= score.total + slack:
                    tree, score = edited, rescored
                    if score.total < lowest.total:
                        best, lowest = tree, score
        return self._pruned(best)

    def _append(self, is_or: bool, tree: RuleTree) -> RuleTree:
        return self._grow(lambda new: join(is_or, (tree, new)), not is_or)

    def _add(self, tree: RuleTree) -> RuleTree:
        is_or = self._coin()
        return self._grow(self._insertion_point(tree, is_or), not is_or)

    def _replace(self, tree: RuleTree) -> RuleTree:
        _, replace = self._pick(tree)
        return self._grow(replace, self._coin())

    def _remove(self, tree: RuleTree) -> RuleTree:
        _, replace = self._pick(tree)
        return replace(TRUE if self._coin() else FALSE)

    def _move(self, tree: RuleTree) -> RuleTree:
        """Reorder a junction's parts, or lift one out to anywhere else."""
        node, replace = self._pick(tree, junctions=True)
        if not isinstance(node, Junction) or not node.parts:
            return tree
        parts = list(node.parts)
        part = parts.pop(self._random.randrange(len(parts)))
        if self._coin():
            return self._insertion_point(replace(join(node.is_or, parts)), node.is_or)(part)
        parts.insert(self._random.randint(0, len(parts)), part)
        return replace(join(node.is_or, parts))

    def _grow(self, replace: Replacer, is_or: bool) -> RuleTree:
        """Put a term or a clause at a position, a check at a time, and keep its best prefix."""
        parts: list[RuleTree] = []
        grown = []
        for remaining in reversed(range(self._random.choice(_TERM_LENGTHS))):
            columns = self._random.sample(self._columns, min(len(self._columns), _COLUMNS_PER_STEP))
            with_hole = replace(join(is_or, [*parts, HOLE]))
            balance = self._random.uniform(0.5, 1) if remaining else 0
            parts.append(self._objective.fill(with_hole, np.array(columns), balance))
            grown.append(replace(join(is_or, parts)))
        return min(grown, key=self._objective.score)

    def _insertion_point(self, tree: RuleTree, is_or: bool) -> Replacer:
        """A new position, before or after a random subtree or slice of parts."""
        old, replace = self._pick(tree, junctions=self._coin())
        if isinstance(old, Junction) and old.parts and self._coin():
            start, stop = sorted(self._random.sample(range(len(old.parts) + 1), 2))
            replace, old = (
                slice_replacer(old, start, stop, replace),
                join(old.is_or, old.parts[start:stop]),
            )
        first = self._coin()
        return lambda new: replace(join(is_or, (new, old) if first else (old, new)))

    def _pruned(self, tree: RuleTree) -> RuleTree:
        """Without any part that does not pay for itself."""
        while True:
            shorter = (
                replace(constant) for _, replace in subtrees(tree) for constant in (TRUE, FALSE)
            )
            best = min(tree, *shorter, key=lambda each: (self._objective.score(each), size(each)))
            if best is tree:
                return tree
            tree = best

    def _pick(self, tree: RuleTree, junctions: bool = False) -> tuple[RuleTree, Replacer]:
        places = [each for each in subtrees(tree) if not junctions or isinstance(each[0], Junction)]
        return self._random.choice(places or list(subtrees(tree)))

    def _coin(self) -> bool:
        return self._random.random() < 0.5
