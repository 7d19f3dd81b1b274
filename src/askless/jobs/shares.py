"""Splits a rule among workers, and joins what they deliver back into it.

Each start of a worker is a stream of its own, with fresh coins and a share of the risk. At its
last receipt, its answers and the budget that they earned are exactly those delivered.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from askless.api.rule import Rule, engine_of, merged_state, options_of, restore
from askless.budget.auditor import LedgerSummary
from askless.budget.shares import divide, parts_for_start
from askless.logic.expression import Expression
from askless.runtime.features import Feature
from askless.runtime.state import State


class Share(NamedTuple):
    """All that one start of a worker needs, but for the rule's functions."""

    number: int
    options: dict[str, Any]
    state: State

    def rule(self, expression: Expression, features: Sequence[Feature] = ()) -> Rule:
        """Features that are all fields come with the share, since a flag may have replaced them."""
        return restore(expression, {"features": features} | self.options, self.state)


class Snapshot(NamedTuple):
    """What a worker has learned and counted so far."""

    state: State
    ledger: LedgerSummary | None

    @classmethod
    def of(cls, rule: Rule) -> "Snapshot":
        engine = engine_of(rule)
        auditor = engine.policy.auditor
        return cls(engine.state(), auditor.summary() if auditor else None)


class Shares:
    """The caller's side of one job."""

    def __init__(self, rule: Rule, workers: int) -> None:
        self._rule, self._engine, self._options = rule, engine_of(rule), options_of(rule)
        self._workers = workers
        self._starts = 0
        self._latest: dict[int, Snapshot] = {}
        cap = rule.max_spend
        self._unlent: float = math.inf if cap is None else cap - rule.report().spent

    def issue(self) -> Share:
        """A share for a new start. The cap is lent to it later, one chunk at a time."""
        options = divide(self._options, parts_for_start(self._starts, self._workers))
        options["on_cap"] = "unknown"  # Only the caller can tell that the whole cap is reached.
        if not all(isinstance(feature, str) for feature in options["features"]):
            del options["features"]
        self._starts += 1
        return Share(self._starts, options, self._engine.state())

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

    def state(self) -> State:
        """The caller's state as it would be after `join`."""
        states = (each.state for each in self._latest.values())
        return merged_state(self._rule, self._engine.state(), *states)

    def join(self) -> None:
        """Add what was accepted to the caller's rule. Its own ledger earns nothing by it."""
        snapshots, self._latest = self._latest.values(), {}
        ledgers = [each.ledger for each in snapshots if each.ledger]
        self._engine.absorb(*(each.state for each in snapshots), ledgers=ledgers)
