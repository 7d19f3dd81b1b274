"""Count what each action was given, earned and cost."""

from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Tally(msgspec.Struct):
    picks: Count = 0
    cost: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    """At the price of the time, which may change between runs."""
    rewards: Count = 0
    reward: float = 0.0

    def add_picks(self, picks: int, price: float) -> None:
        self.picks += picks
        self.cost += picks * price

    def add_rewards(self, rewards: int, total: float) -> None:
        self.rewards += rewards
        self.reward += total
