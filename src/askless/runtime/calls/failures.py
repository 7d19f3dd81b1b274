"""Reads what HTTP clients put in their exceptions, without importing any of them."""

import math
import time
from email.utils import mktime_tz, parsedate_tz

_TRANSIENT_CLASSES = {
    *("TimeoutError", "ConnectionError", "IncompleteRead"),  # Python
    "APIConnectionError",  # openai, anthropic
    *("TimeoutException", "NetworkError", "RemoteProtocolError"),  # httpx
    *("Timeout", "ChunkedEncodingError"),  # requests, which has a ConnectionError too
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
}
_BAD_CERTIFICATES = {"SSLError", "ClientSSLError"}


def is_transient(error: BaseException) -> bool:
    """Whether the same call may well succeed later.

    >>> is_transient(ConnectionResetError()), is_transient(KeyError("title"))
    (True, False)
    """
    if vars(error).get("code") == "insufficient_quota":  # OpenAI's 429 for an empty account
        return False
    if (status := http_status(error)) is not None:
        return status in (408, 409, 429) or status >= 500
    names = {kind.__name__ for kind in type(error).__mro__}
    if "URLError" in names:
        return isinstance(getattr(error, "reason", None), TimeoutError | ConnectionError)
    return bool(names & _TRANSIENT_CLASSES) and not names & _BAD_CERTIFICATES


def is_timeout(error: BaseException) -> bool:
    return any("Timeout" in kind.__name__ for kind in type(error).__mro__)


def http_status(error: BaseException) -> int | None:
    """The status with which a server refused a call, if one did."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None


def retry_after(error: BaseException) -> float | None:
    """The seconds for which the server asked to be left alone, if it did."""
    headers = _headers(getattr(error, "response", None)) or _headers(error)
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "")
    if (seconds := _number(text)) is not None:
        return seconds
    try:
        date = parsedate_tz(text)
        return None if date is None else max(mktime_tz(date) - time.time(), 0.0)
    except (ValueError, OverflowError):
        return None


def client_retries(error: BaseException) -> int:
    """How often the client itself has repeated the request. Those of OpenAI and Anthropic say."""
    try:
        headers = _headers(getattr(error, "request", None))
    except RuntimeError:  # httpx raises this where an error has no request.
        return 0
    return int(_number(headers.get("x-stainless-retry-count", "")) or 0)


def _headers(holder: object) -> dict[str, str]:
    items = getattr(getattr(holder, "headers", None), "items", tuple)
    return {str(name).lower(): str(value) for name, value in items()}


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None
