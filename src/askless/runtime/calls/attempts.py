"""The attempts at one call: whether to make another, when, and what they took together."""

import random
from collections.abc import Callable

from askless.runtime.calls.failures import (
    client_retries,
    http_status,
    is_transient,
    may_be_billed,
    retry_after,
)
from askless.runtime.calls.invoke import Result
from askless.runtime.limit import Limit
from askless.runtime.services import Service, TryAgain

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_LONGEST_PAUSE = 300.0  # A run that slept for longer would seem to hang.
_OVERLOADED = (429, 503)
_JITTER = random.SystemRandom()  # It differs between forked workers, and uses up no user's seed.

Renew = Callable[[Result], bool]
"""Accounts for a failed attempt that cost money, if the spending cap has room for another."""


class Attempts:
    """`add` each attempt's result, and try again for as long as `backoff` gives a time."""

    def __init__(self, limit: Limit, service: Service, renew: Renew) -> None:
        self._limit, self._service, self._renew = limit, service, renew
        self._retries = self._retries_left = limit.retries or service.retries
        self._tried_again = 0
        self._longest = _FIRST_BACKOFF
        self.results: list[Result] = []
        """Those that are still to be accounted for."""
        self.backoff: float | None = None
        """The seconds to wait before the next attempt. None if there is to be none."""

    def wait_for_tokens(self, given: object) -> float:
        """The seconds before an attempt on an item, or on a batch, may start."""
        limit = self._limit
        return limit._tokens.take(self._service.tokens(given)) if limit.tokens_per_minute else 0.0

    def add(self, result: Result) -> None:
        """Call this before giving back the slot, so that its next holder sees any pause."""
        self.results.append(result)
        self.backoff, error = None, result.error
        if error is None or (delay := self._delay(error)) is None:
            return
        if result.charged or (result.charged is None and may_be_billed(error)):
            if not self._renew(self.total()):
                return
            self.results.clear()
        self.backoff = delay

    def _delay(self, error: Exception) -> float | None:
        """Before the next attempt, if a failure is worth one."""
        if isinstance(error, TryAgain):
            self._tried_again += 1
            return 0.0 if self._tried_again <= error.tries else None
        if not (self._retries and is_transient(error)):
            return None
        asked = retry_after(error)
        if asked and asked > _LONGEST_PAUSE:
            return None
        delay = asked * _JITTER.uniform(1, 1.1) if asked else self._next_backoff()
        # Other failures may be the fault of one item, which must not hold up the rest.
        if asked or http_status(error) in _OVERLOADED:
            self._limit._pace.pause(delay)
        self._retries_left -= 1 + client_retries(error)
        return delay if self._retries_left >= 0 else None

    def total(self) -> Result:
        """The last attempt, with the time of the free ones before it."""
        last = self.results[-1]
        if len(self.results) == 1:
            return last
        return last._replace(seconds=sum(result.seconds or 0.0 for result in self.results))

    def _next_backoff(self) -> float:
        longest, self._longest = self._longest, min(2 * self._longest, _LONGEST_BACKOFF)
        return _JITTER.uniform(longest / 2, longest)
