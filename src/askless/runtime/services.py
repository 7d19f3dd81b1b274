"""What the call pipeline may ask of a function that calls a provider, such as an LLM judge."""

from collections.abc import Generator, Mapping
from typing import IO, Any, Protocol

from askless.runtime.calls.invoke import Result
from askless.store.database import StoreError

UNBOUNDED = 1000
"""The overrun of a short prompt and a long train of thought."""

_BYTES_IN_A_TOKEN = 4


class TryAgain(Exception):
    """A failure that may not recur, though nothing is down. It is worth so many more `tries`."""

    tries = 1


class QueueFull(Exception):
    """A submission was turned away whole, and a smaller one may not be."""


class NotSubmitted(StoreError):
    """A submission has certainly not arrived."""


class Queue(Protocol):
    """A provider's queue, which answers a file of requests hours later."""

    most_requests: int
    most_bytes: int

    def line(self, name: str, item: Any) -> bytes:
        """One request, under a name that comes back with its result."""

    def submit(self, lines: IO[bytes], token: str) -> str:
        """Returns the provider's id. One that fails may have arrived, unless `NotSubmitted`."""

    def find(self, token: str, since: float) -> str | None:
        """The id of a submission that was made with a token, if it ever arrived."""

    def collect(
        self, submission: str, items: Mapping[str, Any]
    ) -> Generator[float, None, tuple[dict[str, Result], Exception]]:
        """Yields pauses. Returns the results by name, and the failure of any that has none."""


class Service:
    """These defaults describe any other function.

    Attributes:
        retries: Those to make where its `Limit` has none.
        overrun: How many times its declared price a call may cost, until its charges are known.
        lasting_version: Its version, less the options that only keep some calls from succeeding.
        currency: The sign for its prices, if that is known.
        status: What it is waiting for, to show beside the progress.
    """

    retries = 0
    overrun = 1
    gives_reasons = False
    lasting_version: str | None = None
    queue: Queue | None = None
    currency = status = ""

    def tokens(self, given: Any) -> float:
        """About how many a call will use, for its item or its batch."""
        return tokens_in(str(given))


def tokens_in(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // _BYTES_IN_A_TOKEN)
