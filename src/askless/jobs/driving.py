"""Runs any rule from ordinary code, whether its checks take rows or batches, or are async."""

import asyncio
from collections.abc import AsyncIterator, Generator, Iterable
from typing import Any

from askless.api.rule import Rule, engine_of
from askless.options import whole as whole_number
from askless.runtime.decision import Decision

CONCURRENCY = 16
"""How many calls an async rule has running at once, unless it is told."""


def concurrency_for(rule: Rule, given: int | None) -> int | None:
    """How many calls may run at once, or None where the rule needs no event loop."""
    if given is None:
        return CONCURRENCY if rule.is_async else None
    return whole_number(given, "concurrency")


def fewest_items(rule: Rule, concurrency: int | None) -> int:
    """How many items it takes to fill a rule's largest batch, and to keep its calls busy."""
    return max(engine_of(rule).program.largest_batch, 4 * (concurrency or 0), 1)


class Driver:
    """Keeps one event loop for all its streams, since async clients belong to their first."""

    def __init__(self, rule: Rule, concurrency: int | None) -> None:
        self.rule = rule
        self._concurrency = concurrency
        self._runner = asyncio.Runner()

    def decisions(self, items: Iterable[Any], *, whole: bool = False) -> Generator[Decision]:
        if self._concurrency is None:
            yield from self.rule.decisions(items, whole=whole)
            return
        stream = self.rule.adecisions(items, concurrency=self._concurrency, whole=whole)
        while (decision := self._runner.run(_next(stream))) is not None:
            yield decision

    def close(self) -> None:
        """Cancel the calls that are still running."""
        self._runner.close()


async def _next(stream: AsyncIterator[Decision]) -> Decision | None:
    return await anext(stream, None)
