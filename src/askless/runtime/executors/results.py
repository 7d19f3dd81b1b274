"""A stream of results that can go on after a failure, which would end a generator."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

Given = TypeVar("Given")


class Results(Iterator[Given]):
    """What `give` makes of each finished item, which may be nothing."""

    def __init__(
        self,
        engine: Engine,
        closed: Generator[Evaluation],
        give: Callable[[Evaluation], list[Given]],
    ) -> None:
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
