"""`Router`: learns which action to pick, hearing only whether each pick worked."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.learn.routing import rounds
from askless.learn.routing.methods import Settings, start
from askless.learn.routing.rows import flatten, read_table


class Router:
    def __init__(
        self,
        actions: Iterable[Hashable],
        *,
        method: str = "auto",
        exploration: float | None = None,
        standardize: bool | None = None,
        dimensions: int | None = None,
        levels: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.actions = tuple(actions)
        standardize = method != "halving" if standardize is None else standardize
        costs = np.zeros(len(self.actions))
        self._settings = Settings(method, costs, exploration, standardize, dimensions, levels)
        self._coins = np.random.default_rng(None if seed is None else [seed, 0x726F757465])
        self._started: tuple[rounds.Learner, bool] | None = None
        self._heard = 0

    def replay(self, X: Any, labels: Any) -> NDArray[Any]:
        """Choose and learn on each row in turn, and return the actions that were picked."""
        table = read_table(X)
        if self._started is None:
            dense = not sparse.issparse(table)
            self._started = start(self._settings, table.shape[1], dense, self._coins)
        learner, dense = self._started
        numbers = {action: number for number, action in enumerate(self.actions)}
        right = np.array([numbers[label] for label in labels])
        coins = self._coins.random(len(right))
        picks = rounds.replay(
            learner, *flatten(table, dense), right, np.empty((0, 0)), self._heard, coins
        )
        self._heard += len(picks)
        return np.array(self.actions)[picks]
