"""Where a forecast, a count or a search keeps what it buys, if it is given no cache."""

from contextlib import closing
from pathlib import Path

from askless.api.inner import Inner
from askless.jobs.observer import JobObserver
from askless.runtime.cache import DEFAULT_CACHE
from askless.store.results import Store


def pilot_cache(rule: Inner, observer: JobObserver, *, is_pilot: bool) -> Path | None:
    """A later job in the same folder takes it up, if it holds results of the same questions."""
    kept = {(unit.name, unit.version) for unit in rule.program.units if unit.is_cached}
    if kept and is_pilot:
        observer.notice(
            f"What is bought is kept in {DEFAULT_CACHE}, for later runs in this folder."
        )
        return DEFAULT_CACHE
    if not (kept and DEFAULT_CACHE.exists()):
        return None
    with closing(Store(DEFAULT_CACHE)) as store:
        if kept.isdisjoint((each.name, each.version) for each in store.holdings()):
            return None
    observer.notice(f"Using {DEFAULT_CACHE} as the cache, since a pilot left results there.")
    return DEFAULT_CACHE
