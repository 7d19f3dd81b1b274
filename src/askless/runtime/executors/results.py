"""What callers get of finished items. A failure is raised in its turn, and the cap at the end."""

from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Sized,
)
from contextlib import aclosing
from typing import Any, Generic, TypeVar

from askless.runtime.decision import Decision
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

Given = TypeVar("Given")
Give = Callable[[Evaluation], list[Given]]
"""What to make of an item, which may be nothing."""


def give_decision(evaluation: Evaluation) -> list[Decision]:
    return [evaluation.decision()]


def give_answer(evaluation: Evaluation) -> list[Any]:
    return [evaluation.answer]


def give_item_if_true(evaluation: Evaluation) -> list[Any]:
    return [evaluation.item] if evaluation.answer else []


class Delivery(Generic[Given]):
    """Ends a stream at the spending cap, once the items that are under way have gone out."""

    def __init__(self, engine: Engine, give: Give[Given]) -> None:
        self._engine, self._give = engine, give
        self._decided = 0
        self._undecided: list[Any] = []
        self._held: list[Given] = []

    def until_cap(self, items: Any) -> Any:
        """The items to read. An endless stream must stop, and an iterator must keep the rest."""
        if not self._engine.stops_at_cap:
            return items
        if isinstance(items, Sized) and self._give is give_item_if_true:
            return items  # The cache or a free check may settle more, and no gap would show.
        return self._aread(items) if isinstance(items, AsyncIterable) else self._read(items)

    def deliver(self, evaluation: Evaluation) -> list[Given]:
        """An undecided item goes out only to keep the place of a decided one behind it."""
        if evaluation.capped and self._engine.stops_at_cap:
            self._undecided.append(evaluation.item)
            self._held += self._give(evaluation)
            return []
        self._decided += 1
        given = self._give(self._engine.checked(evaluation))
        if self._held:
            given, self._held = self._held + given, []
        return given

    def end(self) -> None:
        items, self._undecided = self._undecided, []
        if items:
            error = self._engine.cap_error(self._decided)
            error.undecided = items
            raise error

    def _read(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            yield item
            if self._undecided:
                return

    async def _aread(self, items: AsyncIterable[Any]) -> AsyncGenerator[Any]:
        async for item in items:
            yield item
            if self._undecided:
                return


class Results(Iterator[Given]):
    """It can go on after a failure, which would end a generator."""

    def __init__(self, closed: Generator[Evaluation], delivery: Delivery[Given]) -> None:
        self._closed, self._delivery = closed, delivery
        self._ready: deque[Given] = deque()

    def __next__(self) -> Given:
        while not self._ready:
            if (evaluation := next(self._closed, None)) is None:
                self._delivery.end()
                raise StopIteration
            try:
                self._ready += self._delivery.deliver(evaluation)
            except StopIteration as failure:  # It would look like the end of the stream.
                raise RuntimeError("A check raised StopIteration.") from failure
        return self._ready.popleft()

    def close(self) -> None:
        self._closed.close()


async def async_results(
    closed: AsyncGenerator[Evaluation], delivery: Delivery[Given]
) -> AsyncGenerator[Given]:
    """A failure ends it, so that no call goes on running behind the caller's back."""
    async with aclosing(closed):
        async for evaluation in closed:
            for given in delivery.deliver(evaluation):
                yield given
    delivery.end()
