"""Chooses a table's tests for the least expected cost. A poor choice can only cost money."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.risk import TABLE_ATTEMPTS, TABLE_TESTS, for_stream
from askless.budget.guarantee.table_ledger import Test, ladder, most_unseen, rate_for
from askless.budget.guarantee.table_limits import (
    ANY,
    Bounds,
    Flags,
    Integers,
    Limits,
    Mistake,
    Tally,
)
from askless.stats.sample import Floats
from askless.tables.table import Proposals, Singles

_GROUPS = 256
_CATCHES = np.unique(np.geomspace(1, 3000, 48).astype(int)) - 1
_LUCK = np.array([[-1.53], [-0.89], [-0.49], [-0.16], [0.16], [0.49], [0.89], [1.53]])  # octiles
_RISK_ERROR = 0.15  # the usual error of a sum of risks, as a share of it
_SLACK = 0.99  # of an allowance that rests on a forecast of the answers
_SLACK_AT_A_CAP = 0.88  # which may leave more undecided than was foreseen
_CAUTION = 2.0  # standard deviations of the catches, where an allowance depends on them
_DOUBTFUL = 0.1  # the risk from which a row that must be bought is worth learning from
_MOST_COPIES = 8  # beyond which a row is hardly more likely to be audited


class Choice(NamedTuple):
    """How to test one allowance."""

    kind: Mistake
    allowance: float
    tolerated: int
    rate: float
    end: float
    """The share of the list that it is expected to keep."""


class Plan(NamedTuple):
    withheld: Sequence[int]
    choices: list[Choice]
    risk: float
    """That of each choice."""
    audits: float
    declined: float
    """The expected costs."""

    @property
    def cost(self) -> float:
        return self.audits + self.declined

    def ladders(self, limits: Limits) -> list[list[Test]]:
        limited = [choice.kind for choice in self.choices]
        parts = [kind for kind in limits.kinds if kind not in limited]
        return [
            ladder(kind, tolerated, allowance, self.risk, parts if kind == ANY else ())
            for kind, allowance, tolerated, _, _ in self.choices
        ]

    def declines(self, proposals: Proposals) -> Flags:
        """Which of the proposals that it was made for it expects to buy for being doubtful."""
        flags = np.isin(proposals.answers, self.withheld) & (proposals.risks > _DOUBTFUL)
        for choice in self.choices:
            end = round(choice.end * len(flags))
            flags[end:] |= choice.kind.may_befall(proposals.answers[end:])
        return flags


def risks_of(kind: Mistake, proposals: Proposals, limits: Limits) -> Singles:
    missed = kind.missed
    risks = (
        proposals.risks if missed is None else proposals.chances[:, limits.watched.index(missed)]
    )
    covered: Singles = risks * kind.may_befall(proposals.answers)
    return covered


def safest_first(proposals: Proposals, limits: Limits, known: Tally) -> Proposals:
    order = np.argsort(uses(proposals, limits, known.plus(as_bought(proposals))), kind="stable")
    return proposals.part(order)


def uses(proposals: Proposals, limits: Limits, whole: Tally) -> Singles:
    """The share of a whole table's allowances that each would use, for the money it would save."""
    use = proposals.risks
    if scarce := [kind for kind in limits.kinds if kind.missed is not None]:
        allowances = limits.allowances(whole, {})
        use = use / max(allowances.get(ANY, math.inf), 1)
        use += sum(risks_of(kind, proposals, limits) / max(allowances[kind], 1) for kind in scarce)
    for_the_money: Singles = use * proposals.copies / proposals.savings
    return for_the_money


def plan_table(
    proposals: Proposals,
    limits: Limits,
    known: Tally,
    attempt: int,
    weight: float = 1.0,
    bias: float = 1.0,
    slack: float = _SLACK,
) -> Plan:
    """For proposals that are safest first, and that each stand for `weight` rows.

    Args:
        known: The answers that there are besides.
        bias: By how much to multiply their risks.
        slack: The share of each allowance to count on.
    """
    lists = (_List(proposals, limits, withheld, weight, bias) for withheld in limits.withholdings)
    tally = known.plus(as_bought(proposals), weight)
    risk = (1 - limits.confidence) * TABLE_ATTEMPTS[attempt]
    return min((each.plan(tally, risk, slack) for each in lists), key=lambda plan: plan.cost)


def plan_within(
    proposals: Proposals,
    limits: Limits,
    known: Tally,
    attempt: int,
    money: float,
    weight: float = 1,
) -> tuple[Proposals, Plan]:
    """The most proposals, safest first, that some money is likely to decide."""

    def plan(some: Proposals) -> Plan:
        return plan_table(some, limits, known, attempt, weight, slack=_SLACK_AT_A_CAP)

    def longest(ordered: Proposals) -> Proposals:
        low, high = 0, len(ordered.rows) + 1
        while high - low > 1:
            cost = plan(ordered.part(slice(middle := (low + high) // 2))).cost
            is_affordable = cost + math.sqrt(cost * ordered.savings.mean()) <= money
            low, high = (middle, high) if is_affordable else (low, middle)
        return ordered.part(slice(low))

    # The safest may all have one answer, and an allowance may need some of each.
    ranks = np.zeros(len(proposals.rows))
    for answer in np.unique(proposals.answers):
        places = np.flatnonzero(proposals.answers == answer)
        ranks[places] = np.linspace(0, 1, len(places))
    orders = proposals, proposals.part(ranks.argsort(kind="stable"))
    best = max(map(longest, orders), key=lambda each: len(each.rows))
    return best, plan(best)


def best_retry(
    proposals: Proposals,
    limits: Limits,
    costs: Singles,
    catches: Integers,
    tests: Sequence[Test],
    end: int,
    weight: float = 1.0,
) -> tuple[float, Test | None]:
    """The larger sample that promises to save the most, if any, after what it would save.

    Args:
        costs: What each proposal would still cost to buy.
        catches, end: The places of the last sample's catches, and how much of the list it keeps.
        tests: That sample's test, and then the others.
    """
    (done, *others), size = tests, len(costs)
    larger = [test for test in others if test.rate > done.rate]
    if end == size or not larger:
        return 0.0, None
    caught = np.bincount(catches, minlength=size).cumsum(dtype=np.float32)
    mistakes = np.cumsum(risks_of(done.kind, proposals, limits) * proposals.copies) * weight
    mistakes *= (caught[-1] + 2) / (done.rate * mistakes[-1] + 2)
    mistakes = (mistakes + caught / done.rate) / 2

    def gain(test: Test) -> float:
        more = test.rate - done.rate
        further = int((caught + more * mistakes).searchsorted(test.tolerated))
        return float(costs[end:further].sum() - more / (1 - done.rate) * costs[:further].sum())

    best = max(larger, key=gain)
    return (gain(best), best) if gain(best) > 0 else (0.0, None)


def as_bought(proposals: Proposals) -> Tally:
    given = np.einsum("i,ij->j", proposals.copies, proposals.chances, dtype=float)
    return Tally(float(proposals.copies.sum()), 0.0, given, 0 * given)


class _List:
    """The proposals that may be shortcuts, summed over some groups of neighbours."""

    def __init__(
        self,
        proposals: Proposals,
        limits: Limits,
        withheld: Sequence[int],
        weight: float,
        bias: float,
    ) -> None:
        self._limits, self._withheld, size = limits, withheld, len(proposals.rows)
        # Groups narrow toward the end, where the risks change fastest.
        shares = 1 - np.linspace(1, 0, _GROUPS, endpoint=False) ** 1.5
        starts = np.unique((shares * size).astype(int))[:size]
        self._edges = np.append(starts, size) / max(size, 1)
        self._total = weight * float(proposals.savings.sum(dtype=float))
        answers, copies, savings = proposals.answers, proposals.copies, proposals.savings
        taken = ~np.isin(answers, withheld)

        def by_group(amounts: Singles | Integers, flags: Flags) -> Floats:
            sums: Floats = weight * np.add.reduceat(amounts * flags, starts, dtype=float)
            return sums

        self._items = by_group(copies, taken)
        self._given = [by_group(copies, taken & (answers == each)) for each in limits.watched]
        self._chances = [by_group(copies * each, taken) for each in proposals.chances.T]
        self._saved = by_group(savings, taken)
        self._sides = {}
        for kind in limits.kinds:
            flags = taken & kind.may_befall(answers)
            risks = bias * by_group(risks_of(kind, proposals, limits) * copies, flags)
            exposed = by_group(savings * np.minimum(copies, _MOST_COPIES), flags)
            self._sides[kind] = risks, by_group(savings, flags), exposed
        limited = limits.allowances(as_bought(proposals.part(slice(0))), {})
        self._limited = [kind for kind in limited if self._sides[kind][1].any()]

    def plan(self, bought: Tally, risk: float, slack: float) -> Plan:
        """`bought` is the table's tally if every row were."""
        risk = for_stream(risk, max(len(self._limited), 1))
        choices: list[Choice] = []
        kept, audited = np.ones_like(self._saved), np.zeros_like(self._saved)
        for _ in range(2):  # The allowances depend a little on the shortcuts.
            given, chances = (
                np.reshape(sums, (len(sums), len(kept))) @ (kept - audited)
                for sums in (self._given, self._chances)
            )
            tally = bought.plus(
                Tally(0, float(self._items @ (kept - audited)), given - chances, given)
            )
            planned = self._bounds(choices, kept - audited, risk)
            allowances = self._limits.allowances(tally, planned)
            choices = [self._choose(kind, slack * allowances[kind], risk) for kind in self._limited]
            kept, audited = self._expect(choices)
        audits, saved = float(self._saved @ audited), float(self._saved @ kept)
        return Plan(self._withheld, choices, risk, audits, max(self._total - saved, 0.0))

    def _bounds(self, choices: Sequence[Choice], shortcuts: Floats, risk: float) -> Bounds:
        """What the tests are likely to prove, of their own kinds and of their parts."""
        bounds = {choice.kind: choice.allowance for choice in choices}
        for rate in [choice.rate for choice in choices if choice.kind == ANY]:
            parts = self._sides.keys() - bounds.keys()
            for kind in parts:
                catches = rate * float(self._sides[kind][0] @ shortcuts)
                catches += _CAUTION * math.sqrt(catches)
                bounds[kind] = most_unseen(
                    round(catches), rate, risk * TABLE_TESTS.parts / len(parts)
                )
        return bounds

    def _choose(self, kind: Mistake, allowance: float, risk: float) -> Choice:
        mistakes, saved, exposed = (np.append(0, each.cumsum()) for each in self._sides[kind])
        allowance = max(math.floor(allowance), 0)
        rates = rate_for(_CATCHES, allowance, risk)
        spread = np.sqrt(1 / (_CATCHES + 1) + _RISK_ERROR**2)
        room = (_CATCHES + 2 / 3) / rates * np.exp(_LUCK * spread)
        gains = np.interp(room, mistakes, saved) - rates * np.interp(room, mistakes, exposed)
        best = int(gains.mean(axis=0).argmax())
        kept = np.interp(room[:, best], mistakes, saved).mean()
        end = 1.0 if kept > saved[-1] * (1 - 1e-9) else float(np.interp(kept, saved, self._edges))
        return Choice(kind, allowance, int(_CATCHES[best]), float(rates[best]), end)

    def _expect(self, choices: Sequence[Choice]) -> tuple[Floats, Floats]:
        """The share of each group that is kept, and the share that is kept but audited."""
        cuts, rates, total = [], [], np.maximum(self._saved, 1e-300)
        for choice in choices:
            _, saved, exposed = self._sides[choice.kind]
            beyond = np.clip((self._edges[1:] - choice.end) / np.diff(self._edges), 0, 1)
            cuts.append(beyond * saved / total)
            rates.append((1 - beyond) * choice.rate * exposed / total)
        if not choices:
            return 0 * total, 0 * total
        are_apart = all(choice.kind.given is not None for choice in choices)
        cut, audited = ((np.sum if are_apart else np.max)(each, axis=0) for each in (cuts, rates))
        return 1 - cut, np.minimum(audited, 1 - cut)
