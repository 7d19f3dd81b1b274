"""Search for the best draft by simulated annealing over its shape, order and thresholds."""

from functools import partial
from random import Random

import numpy as np

from askless.learn.rules.drafts import (
    FALSE,
    HOLE,
    TRUE,
    Draft,
    Gate,
    Site,
    is_flat,
    join,
    sites,
    size,
    within,
)
from askless.learn.rules.objective import Objective

_WARINESS = 4
_COLUMNS_A_STEP = 16
_TERM_LENGTHS = (1, 1, 1, 2, 2, 3, 3, 4)


def search(objective: Objective, max_checks: int, steps: int, random: Random) -> Draft:
    """Start several times, since early checks fix a rule's shape, and refine the best start."""
    constant = min(FALSE, TRUE, key=objective.score)
    if not objective.candidates.thresholds:
        return constant

    def anneal(objective: Objective, draft: Draft, steps: int, flat: bool = False) -> Draft:
        return _Annealing(objective, max_checks, random).run(draft, steps, flat)

    # Two starts cover one label with pure terms or clauses, by making the other's mistakes dear.
    brief = steps // 8
    starts = [
        anneal(objective.scaled(_WARINESS, 1), FALSE, brief, flat=True),
        anneal(objective.scaled(1, _WARINESS), TRUE, brief, flat=True),
        anneal(objective, constant, brief),
        anneal(objective, constant, brief),
    ]
    starts = [anneal(objective, start, brief // 4) for start in starts]
    return anneal(objective, min(starts, key=objective.score), steps - 5 * brief)


class _Annealing:
    def __init__(self, objective: Objective, max_checks: int, random: Random) -> None:
        self._objective, self._max_checks, self._random = objective, max_checks, random
        self._columns: list[int] = np.unique(objective.candidates.column).tolist()

    def run(self, draft: Draft, steps: int, flat: bool) -> Draft:
        """The best draft met in `steps` rounds of edits.

        A `flat` search adds terms to false, or clauses to true. It finds plain rules that a free
        one passes by, for patching each mistake where it lies.
        """
        is_or = draft == FALSE
        add = partial(self._append, is_or) if flat else self._add
        edits = (add, self._move, self._remove, self._replace, self._move, self._remove)
        best = draft
        lowest = score = self._objective.score(draft)
        for step in range(steps):
            heat = 1 - step / steps
            for edit in edits:
                edited = edit(draft)
                if size(edited) > self._max_checks or (flat and not is_flat(edited, is_or)):
                    continue
                rescored = self._objective.score(edited)
                slack = heat * score.charge * self._random.expovariate(1)
                if rescored.total <= score.total + slack:
                    draft, score = edited, rescored
                    if score.total < lowest.total:
                        best, lowest = draft, score
        return self._pruned(best)

    def _append(self, is_or: bool, draft: Draft) -> Draft:
        return self._grow(lambda new: join(is_or, (draft, new)), not is_or)

    def _add(self, draft: Draft) -> Draft:
        is_or = self._coin()
        return self._grow(self._gap(draft, is_or), not is_or)

    def _replace(self, draft: Draft) -> Draft:
        _, site = self._pick(draft)
        return self._grow(site, self._coin())

    def _remove(self, draft: Draft) -> Draft:
        _, site = self._pick(draft)
        return site(TRUE if self._coin() else FALSE)

    def _move(self, draft: Draft) -> Draft:
        """Reorder a gate's parts, or lift one out to anywhere else."""
        gate, site = self._pick(draft, gates=True)
        if not isinstance(gate, Gate) or not gate.parts:
            return draft
        parts = list(gate.parts)
        part = parts.pop(self._random.randrange(len(parts)))
        if self._coin():
            return self._gap(site(join(gate.is_or, parts)), gate.is_or)(part)
        parts.insert(self._random.randint(0, len(parts)), part)
        return site(join(gate.is_or, parts))

    def _grow(self, site: Site, is_or: bool) -> Draft:
        """Fill a site with a term or a clause, a check at a time, and keep its best beginning."""
        parts: list[Draft] = []
        grown = []
        for remaining in reversed(range(self._random.choice(_TERM_LENGTHS))):
            columns = self._random.sample(self._columns, min(len(self._columns), _COLUMNS_A_STEP))
            holed = site(join(is_or, [*parts, HOLE]))
            boldness = self._random.uniform(0.5, 1) if remaining else 0
            parts.append(self._objective.fill(holed, np.array(columns), boldness))
            grown.append(site(join(is_or, parts)))
        return min(grown, key=self._objective.score)

    def _gap(self, draft: Draft, is_or: bool) -> Site:
        """A new place, joined before or after some part of the draft or some run of parts."""
        old, site = self._pick(draft, gates=self._coin())
        if isinstance(old, Gate) and old.parts and self._coin():
            start, stop = sorted(self._random.sample(range(len(old.parts) + 1), 2))
            site, old = within(old, start, stop, site), join(old.is_or, old.parts[start:stop])
        first = self._coin()
        return lambda new: site(join(is_or, (new, old) if first else (old, new)))

    def _pruned(self, draft: Draft) -> Draft:
        """Without any part that does not pay for itself."""
        while True:
            shorter = (site(constant) for _, site in sites(draft) for constant in (TRUE, FALSE))
            best = min(draft, *shorter, key=lambda each: (self._objective.score(each), size(each)))
            if best is draft:
                return draft
            draft = best

    def _pick(self, draft: Draft, gates: bool = False) -> tuple[Draft, Site]:
        places = [each for each in sites(draft) if not gates or isinstance(each[0], Gate)]
        return self._random.choice(places or list(sites(draft)))

    def _coin(self) -> bool:
        return self._random.random() < 0.5
