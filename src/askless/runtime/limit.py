"""`Limit`: how many calls may run at once, how often they start, how long each may take."""

from typing import Any

from askless.options import positive, whole
from askless.runtime.calls.waiting import Pace, Slots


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
    ) -> None:
        self.concurrency = None if concurrency is None else whole(concurrency, "concurrency")
        self.rate = None if rate is None else positive(rate, "rate")
        self.timeout = None if timeout is None else positive(timeout, "timeout")
        self.retries = whole(retries, "retries", least=0)
        self._slots = Slots(self.concurrency)
        self._pace = Pace(self.rate)

    def __repr__(self) -> str:
        options = f"concurrency={self.concurrency}, rate={self.rate}, timeout={self.timeout}"
        return f"Limit({options}, retries={self.retries})" if self.retries else f"Limit({options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Limit, (self.concurrency, self.rate, self.timeout, self.retries)
