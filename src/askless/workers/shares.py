"""Splits a rule among workers, and joins what they deliver back into it.

Each start of a worker is a stream of its own, with fresh coins and a share of the risk. At its
last receipt, its answers and the budget that they earned are exactly those delivered.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from askless.api.inner import Inner
from askless.budget.guarantee.auditor import LedgerSummary
from askless.budget.guarantee.risk import for_start
from askless.logic.expression import Expression
from askless.runtime.features import Feature
from askless.runtime.state import State


class Share(NamedTuple):
    """All that one start of a worker needs, but for the rule's functions."""

    number: int
    options: dict[str, Any]
    state: State

    def rule(self, expression: Expression, features: Sequence[Feature] = ()) -> Inner:
        """Features that are all fields come with the share, since a flag may have replaced them."""
        return Inner.restored(expression, {"features": features} | self.options, self.state)


class Snapshot(NamedTuple):
    """What a worker has learned and counted so far."""

    state: State
    ledgers: list[LedgerSummary]


class Shares:
    """The caller's side of one job."""

    def __init__(self, rule: Inner, workers: int) -> None:
        self._rule, self._workers = rule, workers
        self._starts = 0
        self._latest: dict[int, Snapshot] = {}

    def issue(self) -> Share:
        """A share for a new start. The cap is lent to it later, one chunk at a time."""
        risk = for_start(1 - self._rule.budget.confidence, self._starts, self._workers)
        # Only the caller can tell that the whole cap is reached.
        options = {**self._rule.options, "confidence": 1 - risk, "on_cap": "unknown"}
        if not all(isinstance(feature, str) for feature in options["features"] or ()):
            del options["features"]
        self._starts += 1
        return Share(self._starts, options, self._rule.state())

    def accept(self, share: Share, snapshot: Snapshot) -> None:
        """Note that all of a worker's answers up to a snapshot have been delivered."""
        self._latest[share.number] = snapshot

    def state(self) -> State:
        """The caller's state as it would be after `join`."""
        states = (each.state for each in self._latest.values())
        return self._rule.merged_state(self._rule.state(), *states)

    def join(self) -> None:
        """Add what was accepted to the caller's rule. Its own ledger earns nothing by it."""
        snapshots, self._latest = self._latest.values(), {}
        ledgers = [ledger for each in snapshots for ledger in each.ledgers]
        self._rule.absorb(*(each.state for each in snapshots), ledgers=ledgers)
