"""Buys what a join compares, such as embeddings, through the rule's cache and under its cap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from askless.errors import SpendingCapError
from askless.runtime.checks import Check, Resource
from askless.runtime.costs.counters import with_spending
from askless.store.results import Spending
from askless.tables.identity import hash_of

if TYPE_CHECKING:
    from askless.api.rule import Rule


def fetch_all(
    rule: "Rule[Any]", rows: Sequence[Any], concurrency: int | None, resource: Resource
) -> list[Any]:
    """Its value for each row, or None where it has failed."""
    fetch = Check(lambda row, value: True, name=f"has {resource.name}", needs=[resource])
    shared = "cache", "max_spend", "price_per_second", "on_error"
    fetcher = type(rule)(fetch, **{name: rule._options[name] for name in shared})
    fetcher._continue(rule._engine.state(), rule._engine.accounts.shared)
    keys = [resource.key] if resource.key else []
    hashes = [hash_of(row, place, keys) for place, row in enumerate(rows)]
    known = rule._runner.keepsakes.embedded.setdefault(resource, {})
    missing = {each: row for each, row in zip(hashes, rows, strict=True) if each not in known}
    concurrency = fetcher._runner.concurrency(concurrency)
    try:
        for each, got in zip(
            missing, fetcher.decisions(missing.values(), concurrency=concurrency), strict=True
        ):
            if resource.name in got.values:
                known[each] = got.values[resource.name]
        return [*map(known.get, hashes)]
    except SpendingCapError:
        raise SpendingCapError(
            f'The rule reached its max_spend before every row had its "{resource.name}", and '
            "so before any pair was asked. Raise max_spend.",
            [],
        ) from None
    finally:
        counters = fetcher._engine.accounts.counters
        copy, money, _ = counters.own_cost(fetcher._program.index[resource.name])
        state = rule._engine.state()
        state.tallies = with_spending(state.tallies, [Spending("", copy, resource.name, money, 0)])
        rule._take_in(state)
