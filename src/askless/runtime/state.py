"""Everything that a rule has learned, keyed by name: what is saved, pickled and merged."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from askless.budget.guarantee.ledger import SavedLedger
from askless.stand_ins.saved import SavedStandIn

Kind = Literal["false", "unknown", "true", "failed"]
Count = Annotated[int, Meta(ge=0, le=1 << 62)]
Amount = Annotated[float, Meta(ge=0, le=1e150)]


class Counted(Struct, omit_defaults=True):
    """One check's or resource's totals. A resource's calls count as `true` or `failed`."""

    false: Count = 0
    unknown: Count = 0
    true: Count = 0
    failed: Count = 0
    decided: Count = 0
    money: Amount = 0.0
    seconds: Amount = 0.0
    """Time in calls that had no price."""
    written_calls: Amount = 0.0
    """An estimate of how often the written order would have called it."""
    written_surely: Count = 0
    """The items on which the written order would surely have called it."""
    written_surely_not: Count = 0
    """And those on which it would surely not. Both may fall short, as in an older file."""
    assumed: Amount = 0.0
    """The part of `money` that is for calls which failed or were cut off, and charged nothing."""
    hits: Count = 0
    saved: Amount = 0.0
    """What the results that came from the cache had cost to buy."""
    ahead: Count = 0
    """The calls for a forecast, a count or a search, whose items are not counted."""

    @property
    def asked(self) -> int:
        return self.false + self.unknown + self.true + self.failed


class Tally(Struct, omit_defaults=True):
    """What one copy of a rule has counted by itself."""

    answers: dict[Kind, Count] = field(default_factory=dict)
    units: dict[str, Counted] = field(default_factory=dict)
    capped: Count = 0
    """The items that the spending cap left undecided."""
    retired: Counted = field(default_factory=Counted)
    """What was spent on checks and resources that have since been changed or removed."""

    @property
    def items(self) -> int:
        return sum(self.answers.values())


class Gauge(Struct, omit_defaults=True):
    """The recent mean cost of one call, where it is not simply the declared price."""

    calls: Count = 0
    money: Amount = 0.0
    seconds: Amount = 0.0
    charges: bool = False
    max_charge: Amount = field(default=0.0, name="dearest")
    """The most that it has charged for one item."""


class Learned(Struct):
    """A strategy's order and evidence. A pattern has a character for each of `checks`."""

    checks: list[str]
    order: list[str]
    patterns: dict[Annotated[str, Meta(pattern=r"^[01?!-]*\Z")], Amount]

    def __post_init__(self) -> None:
        if any(len(pattern) != len(self.checks) for pattern in self.patterns):
            raise ValueError("a pattern does not have one character for each check")


class State(Struct, tag_field="format", tag="askless-state"):
    """The content of a state file."""

    version: Literal[1]
    versions: dict[str, str | None]
    tallies: dict[str, Tally]
    gauges: dict[str, Gauge]
    strategy: str
    learned: Learned
    exact_answers: Learned | None = None
    """What an error budget chooses its shortcuts from."""
    ledger: SavedLedger | None = None
    stand_in: SavedStandIn | None = None
