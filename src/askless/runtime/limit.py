"""`Limit`: how many calls may run at once, how often they start, how long each may take."""

from typing import Any

from askless.options import positive, whole
from askless.runtime.calls.waiting import Pace, Slots, TokenRate


class Limit:
    """Shared by every check, rule, thread and event loop that is given it, within one process.

    Calls that must wait are served in the order in which they came. At hundreds of calls a
    second, threads whose turns come together are woken together.

    Args:
        concurrency: The most calls running at once. A batch is one call.
        rate: The most calls to start in a second, retries included. They are spaced evenly.
        timeout: The seconds after which an attempt fails with `TimeoutError`. Waiting is not
            counted.
        retries: How often to repeat a call after a timeout, a connection error, or HTTP status
            408, 409, 429 or 5xx. A 429, a 503 or a `Retry-After` pauses all who share the limit.
        tokens_per_minute: The most tokens to use in a minute. A judge counts its own. For other
            functions, four bytes of the item's text count as one.

    >>> from askless import check
    >>> api = Limit(concurrency=4, rate=50, retries=3)
    >>> safe, useful = (check(bool, name=name, limit=api) for name in ("safe", "useful"))
    """

    def __init__(
        self,
        concurrency: int | None = None,
        rate: float | None = None,
        timeout: float | None = None,
        retries: int = 0,
        tokens_per_minute: float | None = None,
    ) -> None:
        self.concurrency = None if concurrency is None else whole(concurrency, "concurrency")
        self.rate = None if rate is None else positive(rate, "rate")
        self.timeout = None if timeout is None else positive(timeout, "timeout")
        self.retries = whole(retries, "retries", least=0)
        self.tokens_per_minute = (
            None if tokens_per_minute is None else positive(tokens_per_minute, "tokens_per_minute")
        )
        self._tokens = TokenRate(self.tokens_per_minute)
        self._slots = Slots(self.concurrency)
        self._pace = Pace(self.rate)

    def __repr__(self) -> str:
        options = f"concurrency={self.concurrency}, rate={self.rate}, timeout={self.timeout}"
        options += f", retries={self.retries}" * bool(self.retries)
        options += f", tokens_per_minute={self.tokens_per_minute}" * bool(self.tokens_per_minute)
        return f"Limit({options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Limit, (
            self.concurrency,
            self.rate,
            self.timeout,
            self.retries,
            self.tokens_per_minute,
        )
