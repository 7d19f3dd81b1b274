"""Splits a rule among workers, and joins what they deliver back into it.

Each start of a worker is a stream of its own, with fresh coins and a share of the risk δ. Its
bound holds at all times, so it holds at its last receipt, where its answers and what they earned
are exactly those delivered. The shares sum to at most δ, and every limit is linear in the counts,
so the limits hold for the whole job.
"""

import math
from typing import Any, NamedTuple

from askless.api.rule import Rule
from askless.budget.controller import Standing
from askless.budget.ledger import FOR_RESTARTS, risk_of_restart
from askless.logic.expression import Expression
from askless.runtime import persistence as memory
from askless.runtime.state import State


class Share(NamedTuple):
    """All that one start of a worker needs, but for the checks themselves."""

    number: int
    options: dict[str, Any]
    state: State

    def rule(self, expression: Expression) -> Rule:
        return Rule(expression, **self.options)._become_copy(self.state)


class Snapshot(NamedTuple):
    """What a worker has learned and counted so far."""

    state: State
    standing: Standing | None

    @classmethod
    def of(cls, rule: Rule) -> "Snapshot":
        governor = rule._core.governor
        return cls(rule._state(), governor.standing() if governor else None)


class Shares:
    """The caller's side of one job."""

    def __init__(self, rule: Rule, workers: int) -> None:
        self._rule = rule
        self._workers = workers
        self._starts = 0
        self._latest: dict[int, Snapshot] = {}
        cap = rule.max_spend
        self._unlent: float = math.inf if cap is None else cap - rule.report().spent

    def issue(self) -> Share:
        """A share for a new start."""
        options = self._rule._options
        risk = (1 - options["confidence"]) * share_of_risk(self._starts, self._workers)
        self._starts += 1
        return Share(self._starts, options | {"confidence": 1 - risk}, self._rule._state())

    def allowance(self, idle: int) -> float:
        """What one of some idle workers may spend of `max_spend`, with a part kept for a retry."""
        return max(self._unlent, 0) / (idle + 1)

    def lend(self, idle: int) -> float:
        """Set an allowance aside. A lost worker may have spent it all, so it never comes back."""
        if (loan := self.allowance(idle)) < math.inf:
            self._unlent -= loan
        return loan

    def accept(self, share: Share, snapshot: Snapshot, unspent: float) -> None:
        """Note that all of a worker's answers up to a snapshot have been delivered."""
        self._latest[share.number] = snapshot
        self._unlent += unspent

    def join(self) -> None:
        """Add what was accepted to the caller's rule. Its own ledger earns nothing by it."""
        core = self._rule._core
        snapshots, self._latest = self._latest.values(), {}
        for snapshot in snapshots:
            memory.absorb(core, snapshot.state, self._rule._strategy)
        if core.governor and (standings := [each.standing for each in snapshots if each.standing]):
            core.governor.jobs.append(standings)


def share_of_risk(start: int, workers: int) -> float:
    """The share of δ for a start, counted from 0. However many there are, they sum to under 1.

    >>> [round(share_of_risk(start, workers=2), 3) for start in range(4)]
    [0.45, 0.45, 0.05, 0.017]
    """
    restart = start - workers + 1
    return risk_of_restart(restart) if restart > 0 else (1 - FOR_RESTARTS) / workers
