"""The ledger of one stream: it tosses the coins, and lets a shortcut out only within budget.

The guarantee rests on this file and on `bound` alone, however shortcuts are chosen.
"""

import hashlib
import secrets
from typing import Annotated, NamedTuple, TypeVar

from msgspec import Meta, Struct, field

from askless.budget.guarantee.bound import Bound
from askless.budget.guarantee.risk import for_term
from askless.budget.guarantee.terms import Budget, Counts, Term

Number = Annotated[float, Meta(ge=0, le=1e100)]
_Each = TypeVar("_Each")
Pair = Annotated[list[_Each], Meta(min_length=2, max_length=2)]


class Ticket(NamedTuple):
    """A shortcut for one item, after its coin was tossed."""

    number: int
    answer: bool
    rate: float
    audited: bool


class Totals(Struct):
    """A ledger's counts. They are fractions only in a forecast."""

    answers: Number = 0
    true: Number = 0
    shortcuts: Number = 0
    audits: Number = 0
    catches: Number = 0
    mistakes: dict[str, Number] = field(default_factory=dict)
    """For each term, a bound on the mistakes that have gone out."""


class ShortcutCounts(Struct):
    """What the report says of the shortcuts. Pairs are for false and for true."""

    by_proposer: dict[str, Number] = field(default_factory=dict)
    by_answer: Pair[Number] = field(default_factory=lambda: [0, 0])
    wrong: Pair[Number] = field(default_factory=lambda: [0, 0])
    """Bounds on the wrong ones."""
    audited_items: Number = 0
    audited_calls: Number = 0
    """The checks that audits went on to ask. Both counts are weighted by 1 ÷ the audit rate."""
    timeline: list[tuple[Number, Number]] = field(default_factory=list)
    """The answers and the shortcuts so far, at some points of the stream."""


class SavedLedger(Struct):
    """What a run's report said. No later run continues it, since each must earn its own budget."""

    totals: Totals
    counts: ShortcutCounts | None = None


def coins_from(seed: int | None, *context: object) -> bytes:
    """A key for coins. The salt keeps them independent of data made with the same seed."""
    if seed is None:
        return secrets.token_bytes(16)
    return hashlib.blake2b(repr((int(seed), context)).encode(), salt=b"askless audits").digest()[
        :16
    ]


class Ledger:
    """Every term has a bound of its own, and an equal share of the risk."""

    def __init__(self, budget: Budget, coins: bytes) -> None:
        self.terms = budget.terms
        risk = for_term(1 - budget.confidence, len(self.terms))
        self.bounds = {term.name: Bound(risk) for term in self.terms}
        self.totals = Totals(mistakes={term.name: 0 for term in self.terms})
        self._covering = {
            answer: [term for term in self.terms if answer in term.answers]
            for answer in (False, True)
        }
        self.shortcuts = [0.0, 0.0]
        """How many have gone out as false, and as true."""
        self.coins = coins
        self._tosses, self._unknown = 0, 0.0
        self._pending: set[Ticket] = set()
        self._last_released = 0

    def offer(self, answer: bool, rate: float) -> Ticket | None:
        """Toss the coin for a shortcut that has been chosen, unless the budget has no room."""
        if self._limits(answer, rate, []) is None:
            return None
        self._tosses += 1
        ticket = Ticket(self._tosses, answer, rate, self._coin() < rate)
        for term in self._covering[answer]:
            self.bounds[term.name].toss(rate)
        if ticket.audited:
            self._pending.add(ticket)
        return ticket

    def resolve(self, ticket: Ticket, exact: bool | None) -> None:
        """End an audit. One that found no answer, because it failed or was cut off, is a catch."""
        if ticket not in self._pending:
            return
        self._pending.remove(ticket)
        self.totals.audits += 1
        if exact is not ticket.answer:
            self.totals.catches += 1
            for term in self._covering[ticket.answer]:
                self.bounds[term.name].catch(ticket.rate)

    def release(self, ticket: Ticket) -> bool:
        """Whether an unaudited shortcut may go out. Earlier audits in flight count as caught."""
        latest = max(ticket.number, self._last_released)
        earlier = [audit for audit in self._pending if audit.number < latest]
        limits = self._limits(ticket.answer, ticket.rate, earlier)
        if limits is None:
            return False
        self.totals.mistakes.update(limits)
        self.totals.shortcuts += 1
        self.shortcuts[ticket.answer] += 1
        self._last_released = latest
        return True

    def deliver(self, answer: bool | None, items: float = 1) -> None:
        """Earn budget. Only answers that have gone out do."""
        self.totals.answers += items
        self.totals.true += items if answer else 0
        self._unknown += items if answer is None else 0

    def allowance(
        self, term: Term, items: float = 0, true: float = 0, shortcut: bool = False
    ) -> float:
        """How many mistakes a term allows after some more answers, which may be shortcuts."""
        totals, (false_shortcuts, true_shortcuts) = self.totals, self.shortcuts
        wrongly_true = min((totals.mistakes[t.name] for t in self._covering[True]), default=0)
        shortcuts = false_shortcuts + shortcut * (items - true), true_shortcuts + shortcut * true
        counts = Counts(
            totals.answers + items, totals.true + true, shortcuts, wrongly_true, self._unknown
        )
        return float(term.allowance(counts))

    @property
    def in_flight(self) -> int:
        """How many running audits later shortcuts have overtaken. Each counts as a catch."""
        return sum(audit.number < self._last_released for audit in self._pending)

    def _limits(self, answer: bool, rate: float, pending: list[Ticket]) -> dict[str, float] | None:
        """Each term's bound with one more shortcut, or None if that would break a term."""
        limits: dict[str, float] = {}
        for term in self._covering[answer]:
            rates = [audit.rate for audit in pending if audit.answer in term.answers]
            statistical = self.bounds[term.name].mistakes(rate, rates)
            limits[term.name] = min(statistical, self.totals.mistakes[term.name] + 1)
            if statistical > self.allowance(term, 1, answer, shortcut=True):
                return None
        return limits or None

    def _coin(self) -> float:
        digest = hashlib.blake2b(self._tosses.to_bytes(8), key=self.coins, digest_size=6).digest()
        return int.from_bytes(digest) / (1 << 48)
