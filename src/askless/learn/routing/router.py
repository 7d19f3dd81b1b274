"""`Router`: a contextual bandit, which learns which action to pick from rewards alone."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import asdict
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from askless.errors import InputError
from askless.files.saved import read_saved, write_saved
from askless.learn.routing import rounds
from askless.learn.routing.actions import Actions
from askless.learn.routing.items import encode, holds_items, is_item
from askless.learn.routing.methods import UCB, Model, Settings, start, start_on_items
from askless.learn.routing.policy import UNKNOWN, Floats, Ints
from askless.learn.routing.rows import UNUSABLE, Table, flatten, read_row, read_table, spans
from askless.learn.routing.saving import VERSION, SavedRouter, pack, unpack
from askless.learn.routing.scaling import LARGEST
from askless.learn.routing.tally import Tally
from askless.options import whole
from askless.reports.routing import ActionReport, RouterReport

Method = Literal["auto", "kernel", "linear", "diagonal", "banditron", "halving", "perceptron"]

_SPAN = 20_000  # rows between chances to interrupt
_ITEM_SPAN = 1_000  # A text may have thousands of features.
_NO_REWARDS = np.empty((0, 0))
_KEEP_OPTIONS = "Make the router as it was made then, or name another file."
_KEEP_ACTIONS = "List all of those. To retire one, give it to choose in exclude=."
_MIXED = "This router has learned from {}, but got {}. Give every item in the same form."


@dataclass(frozen=True, slots=True)
class Choice:
    """What `Router.choose` returns. It is plain data, so it can be stored until its reward is in.

    Attributes:
        action: The action that was picked.
        probability: The probability that it had of being picked, for off-policy estimates.
    """

    action: Any
    probability: float


class Router:
    """Learns which action to pick for an item, from the rewards of its own picks alone.

    Args:
        actions: What to choose among: names, numbers or anything else hashable.
        method: `"auto"` is `"kernel"`, or `"diagonal"` for text, mappings and wide rows.
            Those and `"linear"` are forms of linear UCB. `"banditron"` and `"halving"` are from
            "Trading time for data". `"perceptron"` is a baseline that needs the right action.
        costs: Each action's price, in the reward's unit: by action, or in their order.
        exploration: The share of picks to draw at random. By default it falls over time, to at
            most 3%.
        forget: Notice when an action gets worse or better, and learn it again. Only the forms of
            linear UCB do.
        standardize: Scale each feature as rows arrive. By default, all but `"halving"` do.
        dimensions: For `"halving"`: how many to project the features to.
        levels: For `"halving"`: how many values a weight may take.
        seed: Runs with one seed are identical.

    Example:
        >>> router = Router(["small", "large"], seed=0)
        >>> choice = router.choose([0.2, 1.0])
        >>> router.learn([0.2, 1.0], choice, reward=1.0)
        >>> router
        <Router among 2 actions, kernel, 1 rewards>
    """

    def __init__(
        self,
        actions: Iterable[Hashable],
        *,
        method: Method = "auto",
        costs: Mapping[Any, float] | Iterable[float] | None = None,
        exploration: float | None = None,
        forget: bool = True,
        standardize: bool | None = None,
        dimensions: int | None = None,
        levels: int | None = None,
        seed: int | None = None,
    ) -> None:
        standardize = method != "halving" if standardize is None else bool(standardize)
        self._settings = Settings(
            method, exploration, standardize, dimensions, levels, bool(forget)
        )
        if costs is not None and method not in UCB:
            raise InputError(f'method="{method}" cannot weigh costs. Use method="auto".')
        self._actions = Actions(actions)
        self._costs = self._actions.costs(costs)
        self._reward_range = (-LARGEST, LARGEST) if method in UCB else (0, 1)
        # The salt keeps these coins independent of data that was made with the same seed.
        entropy = None if seed is None else [whole(seed, "seed", least=0), *b"askless.Router"]
        self._seeds = np.random.SeedSequence(entropy)
        self._coins = np.random.Generator(np.random.PCG64(self._seeds))
        self._model: Model | None = None
        self._columns: Ints = np.empty(0, np.int64)
        self._heard = self._tosses = 0
        self._tallies = [Tally() for _ in self.actions]

    @property
    def actions(self) -> tuple[Any, ...]:
        """The actions, in the order given."""
        return self._actions.listed

    def choose(self, x: Any, *, exclude: Iterable[Any] | None = None) -> Choice:
        """Pick an action for one item.

        Args:
            x: The item's features: text, a mapping, or numbers in a list, array or sparse row.
            exclude: Actions that must not be picked this time, such as one that is down.

        Returns:
            A `Choice`, to pass to `learn` with its reward.
        """
        allowed = self._allowed(exclude)
        model, columns, values = self._read(x)
        coin = self._coins.random()
        self._tosses += 1
        number, probability = rounds.choose(
            model.learner, columns, values, allowed, self._heard, coin
        )
        if number == UNKNOWN:
            raise InputError(UNUSABLE)
        self._tallies[number].add_picks(1, self._costs.item(number))
        return Choice(self._actions.listed[number], probability)

    def learn(self, x: Any, choice: Choice, reward: float, *, label: Any = None) -> None:
        """Report the reward of a choice: at any time, in any order, or never.

        Args:
            x: The features that the choice was made for.
            choice: What `choose` returned.
            reward: What the action earned, before its cost.
            label: The right action, which only `"perceptron"` needs.
        """
        if not isinstance(choice, Choice) or not 0 < choice.probability <= 1:
            raise TypeError(f"learn takes the Choice that choose returned, not {choice!r}.")
        low, high = self._reward_range
        try:
            usable = low <= reward <= high
        except (TypeError, ValueError):
            usable = False
        if not usable:
            raise InputError(self._bad_reward(reward))
        right = UNKNOWN
        if self._settings.method == "perceptron":
            if label is None:
                raise InputError('method="perceptron" needs the right action. Give label=.')
            right = self._actions.number(label)
        action = self._actions.number(choice.action)
        feedback = action, float(choice.probability), float(reward), right
        model, columns, values = self._read(x)
        new = self._heard >= self._tosses  # as when it learns from a log
        if not rounds.learn(model.learner, columns, values, feedback, new):
            raise InputError(UNUSABLE)
        self._heard += 1
        self._tallies[action].add_rewards(1, float(reward))

    def replay(
        self,
        X: Any,
        labels: Iterable[Any] | None = None,
        *,
        rewards: ArrayLike | None = None,
        exclude: Iterable[Any] | None = None,
    ) -> NDArray[Any]:
        """Choose and learn on each row in turn, seeing only the reward of the action picked.

        Args:
            X: A row of numbers for each item, dense or sparse, or a list of texts or mappings.
            labels: Each row's right action, which earns 1 while the others earn 0.
            rewards: In place of `labels`, a table of rewards with a column for each action.
            exclude: Actions that must not be picked for any of these rows.

        Returns:
            The action picked for each row.
        """
        table = list(X) if holds_items(X) else read_table(X)
        size = len(table) if isinstance(table, list) else table.shape[0]
        right, earnings = self._answers(size, labels, rewards)
        allowed, picks = self._allowed(exclude), np.empty(size, np.int64)
        model = self._fit_items() if isinstance(table, list) else self._fit(table)
        for span in spans(size, _ITEM_SPAN if model.encoder else _SPAN):
            part = table[span]
            rows = encode(part, model.encoder) if model.encoder else flatten(part, model.dense)
            coins = self._coins.random(span.stop - span.start)
            picks[span] = rounds.replay(
                model.learner, *rows, right[span], earnings[span], allowed, self._heard, coins
            )
            self._count(picks[span], right[span], earnings[span])
        return self._actions.pick(picks)

    def report(self) -> RouterReport:
        """Each action's picks, reward and cost so far, those of a loaded file included.

        Returns:
            A report that prints as a table. Its `actions` has the figures, by action.

        Example:
            >>> router = Router(["small", "large"], costs=[1, 5])
            >>> choice = router.choose("Why is the sky blue?", exclude=["small"])
            >>> router.report().actions["large"].cost
            5.0
        """
        stats = getattr(self._model.learner.policy, "stats", None) if self._model else None
        actions = {
            action: ActionReport(
                name=self._actions.names[number],
                changes=int(stats.detector.changes[number]) if stats else 0,
                clipped=int(stats.clipped[number]) if stats else 0,
                **asdict(self._tallies[number]),
            )
            for number, action in enumerate(self.actions)
        }
        counted = sum(tally.rewards for tally in self._tallies)
        return RouterReport(actions=actions, uncounted=self._heard - counted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been learned, as JSON.

        Args:
            path: The file to write or replace.
        """
        model = None if self._model is None else pack(self._model, self._settings)
        names = self._actions.saved_names()
        tallies = dict(zip(names, self._tallies, strict=True))
        saved = SavedRouter(
            VERSION, names, self._settings, self._heard, self._tosses, model, tallies
        )
        write_saved(Path(path), saved)

    def load(self, path: str | os.PathLike[str]) -> Self:
        """Resume from a saved file, in place.

        Actions are matched by name, and one that the file lacks starts afresh. Of the options,
        `costs`, `exploration`, `forget` and `seed` may have changed.

        Args:
            path: A file that `save` wrote.

        Returns:
            This router.
        """
        saved = read_saved(Path(path), SavedRouter, VERSION)
        names, now = self._actions.saved_names(), self._settings
        settings = replace(saved.settings, exploration=now.exploration, forget=now.forget)
        theirs, ours = {"actions": saved.actions, **vars(settings)}, {"actions": names, **vars(now)}
        if now.method in UCB and len(set(saved.actions) & set(names)) == len(saved.actions):
            del theirs["actions"]
        for name, value in theirs.items():
            if value != ours[name]:
                fix = _KEEP_ACTIONS if name == "actions" and now.method in UCB else _KEEP_OPTIONS
                raise InputError(
                    f"{path} was saved with {name}={value!r}, not {ours[name]!r}. {fix}"
                )
        numbers = [names.index(name) for name in saved.actions]
        self._adopt(unpack(saved, settings, self._costs, numbers, Path(path)))
        self._tallies = [saved.tallies.get(name, Tally()) for name in names]
        self._heard, self._tosses = saved.heard, saved.tosses
        self._coins = np.random.Generator(np.random.PCG64(self._seeds).advance(saved.tosses))
        return self

    def __repr__(self) -> str:
        method = self._settings.method if self._model is None else self._model.method
        return f"<Router among {len(self.actions)} actions, {method}, {self._heard:,} rewards>"

    def _read(self, x: Any) -> tuple[Model, Ints, Floats]:
        if (
            type(x) is np.ndarray
            and x.shape == self._columns.shape
            and x.dtype == np.float64
            and x.flags.carray
            and self._model is not None
            and self._model.dense
        ):  # Reading a row in general takes longer than the round.
            return self._model, self._columns, x
        if is_item(x):
            model = self._fit_items()
            assert model.encoder is not None
            return model, *encode([x], model.encoder)[1:]
        row = read_row(x)
        model = self._fit(row)
        return model, *flatten(row, model.dense)[1:]

    def _fit(self, table: Table) -> Model:
        """The model, which the first rows start and all later ones must fit."""
        width, dense = table.shape[1], not sparse.issparse(table)
        if self._model is None:
            rng = np.random.Generator(np.random.PCG64(self._seeds).jumped())
            self._adopt(start(self._settings, self._costs, width, dense, rng))
        assert self._model is not None
        if self._model.encoder is not None:
            raise InputError(_MIXED.format("text or mappings", "a row of numbers"))
        if width != self._model.width:
            raise InputError(
                f"This router has learned from {self._model.width:,} features, but got {width:,}. "
                "Give every item the same features, in the same order."
            )
        return self._model

    def _fit_items(self) -> Model:
        """The same, for text and mappings."""
        if self._model is None:
            self._adopt(start_on_items(self._settings, self._costs))
        assert self._model is not None
        if self._model.encoder is None:
            raise InputError(_MIXED.format("rows of numbers", "text or a mapping"))
        return self._model

    def _allowed(self, exclude: Iterable[Any] | None) -> Ints:
        if exclude is None:
            return self._actions.all
        allowed, method = self._actions.without(exclude), self._settings.method
        if method not in UCB and len(allowed) < len(self.actions):
            raise InputError(f'method="{method}" cannot exclude an action. Use method="auto".')
        return allowed

    def _count(self, picks: Ints, right: Ints, earnings: Floats) -> None:
        """Count rounds that were replayed."""
        earned = earnings[np.arange(len(picks)), picks] if earnings.size else picks == right
        counts, totals = np.bincount(picks), np.bincount(picks, earned)
        for number in np.flatnonzero(counts):
            self._tallies[number].add_picks(counts.item(number), self._costs.item(number))
            self._tallies[number].add_rewards(counts.item(number), totals.item(number))
        self._heard += len(picks)
        self._tosses += len(picks)

    def _adopt(self, model: Model | None) -> None:
        self._model, self._columns = model, np.arange(model.width if model and model.dense else 0)

    def _answers(
        self, rows: int, labels: Iterable[Any] | None, rewards: ArrayLike | None
    ) -> tuple[Ints, Floats]:
        if (labels is None) == (rewards is None):
            raise InputError("replay needs either labels or rewards. Give one of them.")
        if labels is not None:
            right = self._actions.numbers(labels)
            if len(right) != rows:
                raise InputError(f"There are {rows:,} rows, but {len(right):,} labels.")
            return right, _NO_REWARDS
        earnings = self._actions.columns(rewards)
        if earnings.shape != (shape := (rows, len(self.actions))):
            raise InputError(
                f"rewards needs a row for each item and a column for each action, which is the "
                f"shape {shape}, not {earnings.shape}."
            )
        low, high = self._reward_range
        if (invalid := earnings[~((low <= earnings) & (earnings <= high))]).size:
            raise InputError(self._bad_reward(float(invalid[0])))
        return earnings.argmax(axis=1), earnings

    def _bad_reward(self, reward: object) -> str:
        if self._settings.method in UCB:
            return f"A reward must be a finite number, not {reward!r}."
        return f'For method="{self._settings.method}", a reward is from 0 to 1, not {reward!r}.'
