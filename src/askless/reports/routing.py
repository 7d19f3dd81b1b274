"""What each of a router's actions was given, earned and cost."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from askless.reports.views import Block, Grid, View, figure


@dataclass(frozen=True, kw_only=True)
class ActionReport:
    name: str
    picks: int
    cost: float
    """Of all its picks."""
    rewards: int
    """How many were reported."""
    reward: float
    """Their sum, as they were given."""
    changes: int
    """How many times its rewards stopped fitting what had been learned."""
    clipped: int
    """How many rewards were too large to be learned from in full."""


@dataclass(frozen=True, kw_only=True, repr=False)
class RouterReport(View):
    actions: dict[Any, ActionReport]
    uncounted: int
    """Rewards from a file that kept no counts by action."""

    def to_dict(self) -> dict[str, Any]:
        actions = [asdict(each) for each in self.actions.values()]
        return {"actions": actions, "uncounted": self.uncounted}

    def blocks(self) -> Iterator[Block]:
        actions = self.actions.values()
        picks, rewards = sum(each.picks for each in actions), sum(each.rewards for each in actions)
        reward, cost = sum(each.reward for each in actions), sum(each.cost for each in actions)
        yield f"{picks:,} picks cost {figure(cost)}. {rewards:,} rewards came to {figure(reward)}."
        yield Grid(
            ["Action", "Picks", "Share", "Rewards", "Mean reward", "Total cost", "Changes"],
            [_row(each, picks) for each in actions],
        )
        for each in actions:
            if each.clipped:
                yield (
                    f"{each.name}: {each.clipped:,} of its rewards lay far beyond the rest. "
                    "They are counted here in full, but were clipped for learning."
                )
        if self.uncounted:
            yield f"This leaves out {self.uncounted:,} rewards from before counts were saved."


def _row(action: ActionReport, picks: int) -> list[str]:
    return [
        action.name,
        f"{action.picks:,}",
        f"{action.picks / picks:.1%}" if picks else "-",
        f"{action.rewards:,}",
        figure(action.reward / action.rewards) if action.rewards else "-",
        figure(action.cost),
        f"{action.changes:,}",
    ]
