"""The goal of counting: the stand-in's count, corrected by random draws that favour the doubtful.

Each draw gives an unbiased estimate whatever the stand-in says, so a poor one only costs draws.
"""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.interval import Draws, Interval
from askless.budget.guarantee.table_limits import NO_ANSWER, Integers
from askless.stats.sample import Floats
from askless.tables.buying import Buyer, Rounds
from askless.tables.learning.study import Block, Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Proposals, Status

_GROWTH = 0.4  # of all that has been drawn, for a round
_SHARE_OF_NEEDED = 0.3
_NEARLY_ALL = 20  # draws for each open item, beyond which all are bought
_LEAST_DOUBT = 4  # times `within`, since a row that is seldom drawn could hide a large error
_SHARED_HORIZON = 0.7  # of the draws that the hardest label needs, which the others then use too
_FADING = 0.9  # of the evidence on the variance, with each round
_PRIOR_MISTAKES = 3.0
_FEWEST_LABELS = 100
_FOR_MANY_BLOCKS = 500  # answers, after which a table too large for memory is scored, once
_UNSEEN = -3  # stands for every answer that has not been met


class Found(NamedTuple):
    estimate: int
    low: int
    high: int


def count(within: float, buyer: Buyer, memory: Memory) -> Rounds[dict[Any, Found]]:
    """For each answer, an interval at most twice `within` wide, as a share of the items."""
    table, question = buyer.table, buyer.question
    name = memory.name_for(f"{within} {question.limits.confidence}", [table.hashes, table.copies])
    if saved := memory.counts(name):
        question.load(saved[1])
        found = {answer: Found(*each) for answer, each in saved[0]}
    else:
        counter = _Counter(buyer, memory, within)
        found = yield from counter.run()
        if counter.is_narrow:
            memory.set_counts(name, [*found.items()], question.dump([*found]))
    return {question.meaning(answer): each for answer, each in found.items()}


class _Outlook(NamedTuple):
    """For one answer, before a round."""

    answer: int
    centre: float
    """The stand-in's own count."""
    foretold: float
    """The variance of a draw, if its chances are right."""
    variance: float
    needed: float


class _Tally:
    """What the draws have shown of one answer."""

    def __init__(self, interval: Interval) -> None:
        self.interval = interval
        self._sum = self._weight = self._foretold = self._seen = 0.0

    def variance(self, foretold: float, items: int) -> float:
        prior = _PRIOR_MISTAKES * items**2
        return foretold * (self._seen + prior) / (self._foretold + prior)

    def note(self, draws: Draws, outlook: _Outlook) -> None:
        self._sum += draws.lows.sum() / draws.variance
        self._weight += len(draws.lows) / draws.variance
        self._foretold = _FADING * self._foretold + outlook.foretold * len(draws.lows)
        self._seen = _FADING * self._seen + ((draws.lows - outlook.centre) ** 2).sum()

    @property
    def estimate(self) -> float:
        low, high = self.interval.ends
        return min(max(self._sum / self._weight if self._weight else (low + high) / 2, low), high)


class _Round(NamedTuple):
    """The rows that are not exact, as they stood before any was drawn."""

    proposals: Proposals
    shares: Floats
    """The chance that one draw takes each."""
    certain: dict[int, int]
    flat: dict[int, float] | None
    """Each answer's chance, if the stand-in has none to give."""


class _Counter:
    def __init__(self, buyer: Buyer, memory: Memory, within: float) -> None:
        self._buyer, self._table, self._within = buyer, buyer.table, within
        self._study = Study(buyer, model := best_model(buyer.engine, memory))
        known = len(self._table), len(self._table.having(Status.OPEN)), model and model.labels
        self._coins = np.random.default_rng(buyer.engine.seed_for_table("count", *known))
        self._is_rule, size = not buyer.engine.program.gives_labels, len(buyer.items)
        interval = Interval(size, int(2 * within * size), 1 - buyer.question.limits.confidence)
        self._tallies = {1 if self._is_rule else _UNSEEN: _Tally(interval)}
        self._block: Block | None = None
        """The open rows, if they have features and fit in memory."""
        self._is_scored, self._drawn = False, 0

    def run(self) -> Rounds[dict[int, Found]]:
        table, buyer = self._table, self._buyer
        yield from self._prepare()
        self._take_stock()
        while table.has(Status.OPEN) and self._affordable >= 1 and not self.is_narrow:
            yield from self._draw(self._next_round())
            self._take_stock()
            if table.has(Status.CAPPED) or (buyer.engine.raises and table.has(Status.FAILED)):
                break
        tallies = {at: self._tallies[at] for at in buyer.question.known_answers}
        return {
            at: Found(round(each.estimate), *each.interval.ends) for at, each in tallies.items()
        }

    @property
    def is_narrow(self) -> bool:
        return all(each.interval.is_narrow for each in self._tallies.values())

    @property
    def _affordable(self) -> float:
        return max(self._buyer.engine.accounts.left, 0) / max(self._buyer.stops.dearest, 1e-300)

    def _prepare(self) -> Rounds[None]:
        """Get the features, and learn from what is known."""
        table, buyer, study = self._table, self._buyer, self._study
        waiting = self._coins.permutation(table.having(Status.OPEN))
        if len(waiting) and not buyer.stops.are_features_costly:
            block, taken = yield from study.describe(waiting)
            self._block = block if block.encoded and taken == len(waiting) else None
            if block.encoded and len(known := buyer.having_labels(table.having(Status.EXACT))):
                study.recall((yield from study.describe(self._coins.permutation(known)))[0])
            yield from self._score()

    def _take_stock(self) -> None:
        self._meet_labels()
        unsure = int(self._table.copies[self._table.status != Status.EXACT].sum())
        for answer, certain in self._certain().items():
            self._tallies[answer].interval.know(certain, certain + unsure)

    def _meet_labels(self) -> None:
        for answer in set(self._buyer.question.known_answers) - self._tallies.keys():
            self._tallies[answer] = deepcopy(self._tallies[_UNSEEN])

    def _certain(self) -> dict[int, int]:
        table, exact = self._table, self._table.having(Status.EXACT)
        answers, copies = table.answers[exact], table.copies[exact]
        return {at: int(copies[answers == at].sum()) for at in self._tallies}

    def _next_round(self) -> _Round:
        rows, certain = np.flatnonzero(self._table.status != Status.EXACT), self._certain()
        proposals = self._table.columns(rows)._replace(copies=self._table.copies[rows])
        shares, flat = proposals.copies.astype(float), None
        if self._is_scored:
            chances = proposals.chances[:, 0] if self._is_rule else proposals.risks
            shares *= np.sqrt(chances * (1 - chances) + _LEAST_DOUBT * self._within + 1e-9)
        else:
            flat, drawn = {}, self._drawn
            for at, each in self._tallies.items():
                rate = min(max((each.estimate - certain[at]) / shares.sum(), 0), 1)
                flat[at] = (rate * drawn + 1) / (drawn + 2)
        return _Round(proposals, shares / shares.sum(), certain, flat)

    def _chances(self, round_: _Round, answer: int) -> Floats:
        """That each row has an answer. Of a label, it knows only whether that is proposed."""
        proposals = round_.proposals
        if round_.flat:
            return np.full(len(proposals.rows), round_.flat[answer])
        if self._is_rule:
            return proposals.chances[:, 0].astype(float)
        is_proposed = proposals.answers == answer
        others = (is_proposed.sum() + 1) / (len(is_proposed) + 1) * proposals.risks
        return np.where(is_proposed, 1 - proposals.risks, others).astype(float)

    def _draw(self, round_: _Round) -> Rounds[None]:
        rows, buyer = round_.proposals.rows, self._buyer
        outlooks = {answer: self._outlook(round_, answer) for answer in self._tallies}
        needed, most = max(each.needed for each in outlooks.values()), self._affordable
        if (self._drawn or not self._within) and len(rows) <= min(needed / _NEARLY_ALL, most):
            yield from buyer.buy(rows)
            return
        needed /= 1 + needed / len(rows)  # Each answer also leaves less to estimate.
        buyer.expected = min(needed, most)
        size = max(min(_GROWTH * self._drawn, _SHARE_OF_NEEDED * needed), buyer.least / 2)
        places = self._coins.choice(len(rows), int(min(size, most)), p=round_.shares)
        bought = self._coins.permutation(self._table.open_among(np.unique(rows[places])))
        yield from buyer.buy(bought)
        self._drawn += len(places)
        self._meet_labels()
        for answer, tally in self._tallies.items():
            outlook = outlooks.get(answer) or outlooks[_UNSEEN]
            draws = self._estimates(round_, places, answer, outlook)
            tally.interval.bet(draws, _SHARED_HORIZON * needed, most)
            tally.note(draws, outlook)
        yield from self._learn(bought)

    def _outlook(self, round_: _Round, answer: int) -> _Outlook:
        chances, copies = self._chances(round_, answer), round_.proposals.copies
        doubts = chances * (1 - chances) + self._within / 4 + 1e-9
        foretold, tally = float(copies**2.0 / round_.shares @ doubts), self._tallies[answer]
        variance = tally.variance(foretold, int(copies.sum()))
        centre = round_.certain[answer] + float(copies @ chances)
        return _Outlook(answer, centre, foretold, variance, tally.interval.draws_needed(variance))

    def _estimates(self, round_: _Round, places: Integers, answer: int, outlook: _Outlook) -> Draws:
        """The stand-in's count, plus its error on a drawn row over the chance of drawing that."""
        exact = self._table.exact_answers(round_.proposals.rows[places])
        chances, centre = self._chances(round_, outlook.answer), outlook.centre
        weights = round_.proposals.copies / round_.shares
        lows, highs = (
            centre + (is_hit - chances[places]) * weights[places]
            for is_hit in (exact == answer, np.isin(exact, (answer, NO_ANSWER)))
        )
        least, most = centre - (chances * weights).max(), centre + ((1 - chances) * weights).max()
        return Draws(lows, highs, least, most, outlook.variance)

    def _learn(self, rows: Integers) -> Rounds[None]:
        if self._block:
            self._study.learn(self._block.part(np.flatnonzero(np.isin(self._block.rows, rows))))
        elif self._study.corpus and not self._is_scored:
            self._study.learn((yield from self._study.describe(rows))[0])
        yield from self._score()

    def _score(self) -> Rounds[None]:
        study = self._study
        if self._block and study.all_labels >= _FEWEST_LABELS:
            study.propose(self._block)
            self._is_scored = True
        elif study.corpus and study.all_labels >= _FOR_MANY_BLOCKS and not self._is_scored:
            self._is_scored = True
            yield from study.propose_all(self._table.having(Status.OPEN))
