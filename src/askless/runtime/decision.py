"""What a rule says about one item."""

from dataclasses import dataclass, field, fields
from typing import Any

from askless.errors import describe


@dataclass(frozen=True, kw_only=True, slots=True)
class Decision:
    """An answer, why it holds, and what it cost. It is truthy only when the answer is `True`."""

    item: Any
    value: Any
    """True, false or a label, with `None` for unknown."""
    because: dict[str, bool | None]
    """The certificate: outcomes that settle the answer. It may change with the learned order."""
    asked: tuple[str, ...]
    """The checks that were asked, in order."""
    values: dict[str, Any]
    """What the checks and resources returned."""
    errors: dict[str, Exception]
    """What they raised, whether or not it mattered."""
    cost: float
    exact: bool = True
    """False for a shortcut, or where there is a `reason`. `because` is then what was seen."""
    chance: float | None = None
    """For a shortcut, the estimated chance that it is right. Review the lowest first."""
    reason: str | None = None
    """Why the rule stopped short with an unknown answer: a deadline, `max_spend`, or `next`."""
    reasons: dict[str, str] = field(default_factory=dict)
    """From each judge with `reasons=True` that was asked, why it answered as it did."""
    cached: tuple[str, ...] = ()
    """The checks and resources whose results came from the cache."""
    next: str | None = None
    """From `Rule.next`: the check to ask or the column to buy, unless the answer is settled."""
    expected_cost: float = 0.0
    """From `Rule.next`: what is still to be paid, on average, before the answer is settled."""

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self)}
        shown["errors"] = {name: describe(error) for name, error in self.errors.items()}
        return f"Decision({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def __bool__(self) -> bool:
        return self.value is True
