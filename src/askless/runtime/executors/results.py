"""What callers get of each finished item: a failure is raised in its turn."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import aclosing
from typing import Any, TypeVar

from askless.runtime.decision import Decision
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

Given = TypeVar("Given")
Give = Callable[[Evaluation], list[Given]]
"""What to make of an item, which may be nothing."""


def give_decision(evaluation: Evaluation) -> list[Decision]:
    return [evaluation.decision()]


def give_answer(evaluation: Evaluation) -> list[bool | None]:
    return [evaluation.answer]


def give_item_if_true(evaluation: Evaluation) -> list[Any]:
    return [evaluation.item] if evaluation.answer else []


class Results(Iterator[Given]):
    """It can go on after a failure, which would end a generator."""

    def __init__(self, engine: Engine, closed: Generator[Evaluation], give: Give[Given]) -> None:
        self._engine, self._closed, self._give = engine, closed, give

    def __next__(self) -> Given:
        for evaluation in self._closed:
            try:
                self._engine.checked(evaluation)
            except StopIteration as failure:  # It would look like the end of the stream.
                raise RuntimeError("A check raised StopIteration.") from failure
            for given in self._give(evaluation):
                return given
        raise StopIteration

    def close(self) -> None:
        self._closed.close()


async def async_results(
    engine: Engine, closed: AsyncGenerator[Evaluation], give: Give[Given]
) -> AsyncGenerator[Given]:
    """A failure ends it, so that no call goes on running behind the caller's back."""
    async with aclosing(closed):
        async for evaluation in closed:
            for given in give(engine.checked(evaluation)):
                yield given
