"""The attempts at one call: whether to make another, when, and what they took together."""

import random

from askless.runtime.calls.failures import client_retries, http_status, is_passing, retry_after
from askless.runtime.calls.invoke import Result
from askless.runtime.limit import Limit

_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
_LONGEST_PAUSE = 300.0  # A run that slept for longer would seem to hang.
_OVERLOADED = (429, 503)
_JITTER = random.SystemRandom()  # It differs between forked workers, and uses up no user's seed.


class Attempts:
    """`add` each attempt's result, and try again for as long as `backoff` gives a time."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._retries_left = limit.retries
        self._longest = _FIRST_BACKOFF
        self.results: list[Result] = []
        self.backoff: float | None = None
        """The seconds to wait before the next attempt. None if there is to be none."""

    def add(self, result: Result) -> None:
        """Call this before giving back the slot, so that its next holder sees any pause."""
        self.results.append(result)
        self.backoff, error = None, result.error
        if error is None or not self._limit.retries or not is_passing(error):
            return
        asked = retry_after(error)
        if asked and asked > _LONGEST_PAUSE:
            return
        delay = asked * _JITTER.uniform(1, 1.1) if asked else self._next_backoff()
        # Other failures may be the fault of one item, which must not hold up the rest.
        if asked or http_status(error) in _OVERLOADED:
            self._limit._pace.pause(delay)
        self._retries_left -= 1 + client_retries(error)
        if self._retries_left >= 0:
            self.backoff = delay

    def total(self) -> Result:
        """The last attempt's value or error, with the time and the charges of them all."""
        last = self.results[-1]
        if len(self.results) == 1:
            return last
        charged = sum(result.charged or 0.0 for result in self.results)
        return last._replace(
            seconds=sum(result.seconds or 0.0 for result in self.results),
            # A refusal that was free does not make the next attempt free.
            charged=charged or last.charged,
            # A call that is cut short is counted at its usual cost, which would drop the charges.
            cut_short=last.cut_short and not charged,
        )

    def _next_backoff(self) -> float:
        longest, self._longest = self._longest, min(2 * self._longest, _LONGEST_BACKOFF)
        return _JITTER.uniform(longest / 2, longest)
